// The model that a question is put to: one fitted to this file, the last fit of another, or a saved one.

import { element, option } from "../dom.js";
import { quoted } from "../format.js";
import { Mistake } from "../service.js";
import { showName } from "./chosen.js";

const asFile = (model, name) => new File([JSON.stringify(model)], name, { type: "application/json" });

export class Models {
  constructor(form) {
    this.fields = form.elements;
    this.given = form.querySelector(".given");
  }

  get isOwn() {
    return this.fields.model_from.value === "own";
  }

  // `settings` stands for everything that the fit depended on, besides the file.
  keepFit(reply, source, settings) {
    const { model, warnings } = reply;
    const [file, names] = [asFile(model, "model.json"), reply.source.columns];
    this.last = { model, file, names, warnings, source, settings, about: `the fit of ${quoted(source.name)}` };
    this.offerLast(source, []);
  }

  // A new file that has all the columns of the last fit is most likely there to be held against it.
  offerLast(source, columns) {
    const [select, last] = [this.fields.model_from, this.last];
    const choice = select.querySelector("[value=last]");
    choice.hidden = choice.disabled = !last || last.source === source;
    choice.textContent = last ? `The last fit, of ${last.source.name}` : "";
    if (select.value === "saved") return;
    const isAlike = last?.names.every((name) => columns.some((column) => column.name === name));
    select.value = !choice.hidden && isAlike && last.source.name !== source.name ? "last" : "own";
  }

  // A whole reply of a fit will do too.
  async takeSaved(file) {
    const saved = await file
      .text()
      .then(JSON.parse)
      .catch(() => undefined);
    const model = saved?.model ?? saved;
    if (typeof model?.content !== "string") {
      throw new Mistake(
        "model",
        `${quoted(file.name)} is not a saved model. To make one, find a file's clusters and download “Model”.`,
      );
    }
    const isBare = model === saved; // otherwise its file is not one that curl could send as a model
    this.saved = {
      model,
      file: asFile(model, isBare ? file.name : "model.json"),
      isBare,
      about: `the model ${quoted(file.name)}`,
    };
    this.fields.model_from.value = "saved";
    showName(this.fields.model, file.name);
  }

  // Undefined if this file has yet to be fitted with these settings.
  current(source, settings) {
    const from = this.fields.model_from.value;
    if (from === "own") return this.last?.source === source && this.last.settings === settings ? this.last : undefined;
    if (!this[from])
      throw new Mistake("model", "There is no model yet. Choose a saved one, or let the page fit one to your file.");
    return this[from];
  }

  // A field for each column of the model, whose text every simulated row then has.
  offerGiven(columns) {
    const own = columns.filter(({ chosen }) => chosen !== "ignore").map(({ name }) => name);
    const names = this.isOwn ? own : (this[this.fields.model_from.value]?.model.columns ?? []);
    const kept = this.givenCells();
    const field = (name, place) => {
      const input = element("input", { name: "given", placeholder: "any", value: kept.get(name) ?? "" });
      Object.assign(input.dataset, {
        column: name,
        field: `given/${String(name).replaceAll("~", "~0").replaceAll("/", "~1")}`,
      });
      input.setAttribute("list", `levels-${place}`);
      const levels = columns.find((column) => column.name === name)?.levels ?? [];
      return element(
        "label",
        {},
        name,
        input,
        element("datalist", { id: `levels-${place}` }, ...levels.map((level) => option(level))),
      );
    };
    this.given.replaceChildren(...[names].flat().map(field));
  }

  givenCells() {
    const inputs = [...this.given.querySelectorAll("input")].filter((input) => input.value.trim());
    return new Map(inputs.map((input) => [input.dataset.column, input.value.trim()]));
  }
}
