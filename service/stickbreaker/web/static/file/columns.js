// The file's columns, with the type that each was read as or was given.

import { element, option, small } from "../dom.js";
import { counted, figure, whole } from "../format.js";

const TYPES = { number: "number", integer: "whole number", category: "category", date: "date", ignore: "leave out" };

class Column {
  constructor(summary, place, names) {
    Object.assign(this, summary);
    this.found = summary.is_fitted ? summary.type : "ignore";
    this.chosen = this.found;
    // The service knows a column by its name, or else by its position.
    this.key = names.indexOf(this.name) === names.lastIndexOf(this.name) ? this.name : String(place + 1);
  }

  get isChanged() {
    return this.chosen !== this.found;
  }

  // Identifiers are left out of a fit, but other questions may want them.
  get isOffered() {
    return this.kind !== "empty" && !(this.isChanged && this.chosen === "ignore");
  }

  get isNumeric() {
    return this.isChanged ? ["number", "integer"].includes(this.chosen) : ["numbers", "booleans"].includes(this.kind);
  }

  get isBinary() {
    return this.kind === "booleans" || (this.type === "integer" && String(this.range) === "0,1");
  }

  get isUnreadable() {
    return Boolean(this.fault) && !["category", "ignore"].includes(this.chosen);
  }

  get contents() {
    if (this.isUnreadable) return "has unreadable cells";
    if (this.reason && !this.isChanged) return this.reason;
    const ends = this.chosen !== "category" && this.range?.map((end) => (this.type === "date" ? end : figure(end, 5)));
    return ends ? ends.join(" to ") : counted(this.distinct, "value");
  }

  // What goes under its name in the table.
  controls(onChange) {
    const select = element("select", { ariaLabel: `Type of ${this.name}` });
    select.append(...Object.entries(TYPES).map(([type, words]) => option(type, words)));
    select.value = this.chosen;
    const contents = small(this.contents);
    select.addEventListener("change", () => {
      this.chosen = select.value;
      contents.textContent = this.contents;
      onChange();
    });
    return [select, contents, small(this.missing ? `${whole(this.missing)} missing` : "")];
  }
}

// The types that were given stay, for as long as the columns are the same ones.
export function columnsOf(summaries, earlier) {
  const names = summaries.map(({ name }) => name);
  const columns = summaries.map((summary, place) => new Column(summary, place, names));
  if (haveSameNames(columns, earlier)) {
    earlier.forEach((column, place) => column.isChanged && (columns[place].chosen = column.chosen));
  }
  return columns;
}

export const haveSameNames = (first, second) =>
  first.length === second.length && first.every(({ name }, place) => name === second[place].name);

export const changedTypes = (columns) =>
  Object.fromEntries(columns.filter((column) => column.isChanged).map(({ key, chosen }) => [key, chosen]));
