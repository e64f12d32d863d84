// The view for a file: what happens when the user chooses one, changes the form, or runs a question.

import { clearFaults, showFaults } from "../faults.js";
import { Mistake, Problem, fetchJson } from "../service.js";
import { Answer } from "./answer.js";
import { fetchBundle } from "./bundle.js";
import { ChosenFile, acceptFiles, showName } from "./chosen.js";
import { COLUMN_ANSWERS } from "./column-answers.js";
import { columnsOf, haveSameNames } from "./columns.js";
import { MIXTURE_ANSWERS } from "./mixture-answers.js";
import { Models } from "./models.js";
import { Progress } from "./progress.js";
import { READING, describeReading, readingEntries, resetReading, showSheets } from "./reading.js";
import { REQUESTS } from "./requests.js";
import { offerBaselines, offerColumns } from "./roles.js";
import { RowsTable } from "./rows.js";

const ANSWERS = { ...MIXTURE_ANSWERS, ...COLUMN_ANSWERS };
const NEED_MODEL = ["predict", "impute", "sample"];

class FileView {
  source; // the chosen file
  overview; // what the server read in it, or undefined if it could not
  columns = [];

  constructor(section) {
    const part = (selector) => section.querySelector(selector);
    Object.assign(this, { section, form: part("form"), fields: part("form").elements, welcome: part(".welcome") });
    this.progress = new Progress(part(".progress"));
    this.answer = new Answer(part(".result"));
    this.models = new Models(this.form);
    this.ownRows = new RowsTable(part(".rows.own"), () => this.retyped());
    this.madeRows = new RowsTable(part(".rows.made"));
    acceptFiles(section, { file: (file) => this.takeFile(file), model: (file) => this.takeModel(file) });
    this.form.addEventListener("submit", () => this.attempt("Computing", (...how) => this.run(...how)));
    this.form.addEventListener("change", ({ target }) => this.changed(target));
    this.form.addEventListener("input", () => this.answer.markOutdated(true));
    offerColumns(this.fields, [], 0);
    this.showFields();
  }

  get question() {
    return this.fields.job.value.split("/")[1];
  }

  // Whatever is started, the answer before it goes.
  attempt(words, task) {
    this.dropAnswer();
    return this.progress.run(words, task, (error) =>
      showFaults(this.section, error).scrollIntoView({ block: "nearest" }),
    );
  }

  dropAnswer() {
    this.progress.cancel();
    clearFaults(this.section);
    this.answer.clear();
    this.answer.markOutdated(false);
    this.madeRows.hide();
    this.showRows();
  }

  takeFile(file) {
    this.source = new ChosenFile(file);
    showName(this.fields.file, file.name);
    resetReading(this.fields);
    this.reread({ isNewFile: true });
  }

  takeModel(file) {
    this.attempt("Reading the model", async () => {
      await this.models.takeSaved(file);
      this.showFields();
    });
  }

  changed(field) {
    if (field.type === "file") return;
    if (READING.includes(field.name) && this.source) this.reread();
    if (field.name === "job") this.overview || !this.source ? this.dropAnswer() : this.reread();
    if (field.name === "sample_column") offerBaselines(this.fields, this.columns);
    if (field instanceof HTMLSelectElement) this.showFields();
  }

  retyped() {
    offerColumns(this.fields, this.columns, this.overview.table.total);
    this.answer.markOutdated(true);
    this.showFields();
  }

  showFields() {
    const { fields, question } = this;
    const isFitted = NEED_MODEL.includes(question) && this.models.isOwn;
    const inForce = [
      question,
      isFitted && "own",
      fields.unit_column.value && "units",
      fields.edge_column.value && "buckets",
    ];
    for (const part of this.form.querySelectorAll("[data-for]")) {
      part.hidden = !part.dataset.for.split(" ").some((word) => inForce.includes(word));
    }
    const more = this.form.querySelector(".more");
    more.hidden = !more.querySelector(":scope > [data-for]:not([hidden])");
    fields.statistics.placeholder = question === "compare" || fields.denominator_column.value ? "mean" : "mean median";
    this.models.offerGiven(this.columns);
  }

  showRows(answered = {}) {
    this.welcome.hidden = Boolean(this.source || this.models.saved);
    if (!this.overview) return this.ownRows.hide();
    const {
      columns,
      overview: { table },
    } = this;
    this.ownRows.show({
      title: this.source.name,
      about: describeReading(table, columns),
      rows: table,
      columns,
      ...answered,
    });
  }

  reread({ isNewFile = false } = {}) {
    this.overview = undefined;
    this.isNewFile ||= isNewFile;
    this.attempt("Reading the file", (signal) => this.read(signal));
  }

  async read(signal) {
    const form = [["file", await this.source.copy()], ...readingEntries(this.fields)];
    const overview = await fetchJson({ path: "playground/columns", form }, signal);
    signal.throwIfAborted();
    showSheets(this.fields, overview.sheets);
    if (overview.problem) throw new Problem(overview.problem);
    const isNew = !haveSameNames(overview.columns, this.columns);
    [this.overview, this.columns] = [overview, columnsOf(overview.columns, this.columns)];
    offerColumns(this.fields, this.columns, overview.table.total, { isNew });
    if (this.isNewFile) this.models.offerLast(this.source, this.columns);
    this.isNewFile = false;
    this.showFields();
    this.showRows();
  }

  // All that a request and its answer's words depend on, as it is now. The form may change while they are made.
  async asking(signal) {
    const needsFile = this.question !== "sample" || this.models.isOwn;
    if (needsFile && !this.source) throw new Mistake("file", "Choose a file first.");
    if (needsFile && !this.overview) await this.read(signal);
    const file = needsFile ? await this.source.copy() : undefined;
    signal.throwIfAborted();
    const frozen = ({ name, type, value, checked, dataset }) => [name, { name, type, value, checked, dataset }];
    return {
      file,
      fields: Object.fromEntries([...this.fields].map(frozen)),
      columns: this.columns,
      table: this.overview?.table,
      mostGroups: this.overview?.most_groups,
      level: this.fields.level.selectedOptions[0].text,
      given: this.models.givenCells(),
      isOwn: this.models.isOwn,
    };
  }

  async fit(call, signal, report) {
    const bundle = await fetchBundle(call, signal, report);
    this.models.keepFit(bundle.result, this.source, JSON.stringify(call.form));
    return bundle;
  }

  // A file is fitted once, however many questions are then put to its model.
  async modelFor(asking, signal, report) {
    const call = asking.isOwn ? REQUESTS.fit(asking) : undefined;
    const known = this.models.current(this.source, JSON.stringify(call?.form));
    if (known) return known;
    await this.fit(call, signal, report);
    report("Computing");
    return this.models.last;
  }

  async run(signal, report) {
    const [question, asking] = [this.question, await this.asking(signal)];
    if (NEED_MODEL.includes(question)) asking.model = await this.modelFor(asking, signal, report);
    const call = REQUESTS[question](asking);
    const bundle = await (question === "fit" ? this.fit(call, signal, report) : fetchBundle(call, signal, report));
    const { result } = bundle;
    // The curl is of this very answer, even if the server picked the seed.
    if ("seed" in result && !asking.fields.seed.value.trim()) {
      if (call.form) call.form.push(["seed", String(result.seed)]);
      else call.json.seed = result.seed;
    }
    const told = ANSWERS[question](bundle, asking);
    const model = question === "fit" ? this.models.last : asking.model;
    const warnings = [...(asking.model && asking.isOwn ? asking.model.warnings : []), ...result.warnings];
    if (told.made) this.madeRows.show(told.made);
    else this.showRows(told.view ? { rows: bundle.rows, ...told.view } : { used: result.source.columns });
    this.welcome.hidden = true;
    const fileName = (asking.file ?? model.source ?? model.file).name;
    this.answer.show({
      question,
      call,
      bundle,
      told,
      warnings,
      fileName,
      model: model?.isBare ? undefined : model?.file,
    });
  }
}

export function fileView(section) {
  const view = new FileView(section);
  return () => view.source && !view.overview && view.reread(); // a key may have been entered since
}
