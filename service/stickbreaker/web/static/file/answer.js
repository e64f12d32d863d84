// The part of the page that shows an answer: its sentence, warnings, downloads, tables, picture and curl.

import { curl } from "../curl.js";
import { element, showPicture } from "../dom.js";
import { reworded } from "../wording.js";
import { asCsv } from "./csv.js";

const ENDINGS = {
  fit: "clusters",
  predict: "scores",
  impute: "filled",
  sample: "simulated",
  compare: "comparison",
  novelty: "forecast",
};

export class Answer {
  constructor(root) {
    this.root = root;
  }

  part(selector) {
    return this.root.querySelector(selector);
  }

  clear() {
    this.part(".answer").hidden = this.part(".detail").hidden = true;
    this.root.querySelectorAll(".downloads a").forEach((link) => URL.revokeObjectURL(link.href));
    for (const part of [".sentence", ".remarks", ".answer .warnings", ".downloads", ".summary", ".profile"]) {
      this.part(part).replaceChildren();
    }
  }

  markOutdated(isOutdated) {
    this.part(".outdated").hidden = !isOutdated;
  }

  // `told` is what the question's own module makes of the bundle. `model` is a file to offer too.
  show({ question, call, bundle, told, warnings, fileName, model }) {
    const notes = new Set([
      ...warnings.map(({ message }) => message),
      ...(bundle.no_picture ? [bundle.no_picture.detail] : []),
    ]);
    this.part(".answer").hidden = this.part(".detail").hidden = false;
    this.part(".sentence").textContent = told.sentence;
    this.part(".remarks").textContent = told.remarks;
    this.part(".answer .warnings").replaceChildren(...[...notes].map((note) => element("li", {}, reworded(note))));
    this.part(".summary").replaceChildren(...(told.summary ?? []));
    this.part(".profile").replaceChildren(...(told.profile ?? []));
    this.part(".picture").hidden = !bundle.picture;
    if (bundle.picture) showPicture(this.part("img"), bundle.picture, `A picture of the answer. ${told.sentence}`);
    // The rows come before the picture where they hold the answer.
    this.part(told.view ? ".rows.own" : ".rows.made").after(this.part(".detail"));

    const name = `${fileName.replace(/(\.\w+)?(\.gz)?$/i, "")}-${ENDINGS[question] ?? question}`;
    const downloads = [
      [
        `${told.csvLabel ?? "This table"} (CSV)`,
        bundle.csv ?? asCsv(told.records, bundle.result.source.dialect),
        `${name}.csv`,
      ],
      ["Picture", bundle.picture, `${name}.png`],
      ["Model", model, model?.name],
      ["JSON", question === "fit" || !bundle.rows ? bundle.json : undefined, `${name}.json`],
    ];
    const link = ([words, blob, download]) => element("a", { href: URL.createObjectURL(blob), download }, `↓ ${words}`);
    this.part(".downloads").replaceChildren(...downloads.filter(([, blob]) => blob).map(link));
    const [accept, output] = bundle.csv ? ["text/csv", `${name}.csv`] : ["application/json", `${name}.json`];
    this.part("code").textContent = curl(call, accept, output);
    this.part(".answer").scrollIntoView({ block: "nearest" });
  }
}
