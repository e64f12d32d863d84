// Which column plays which part in a question: what each list offers, and what it starts on.

import { option } from "../dom.js";
import { quoted } from "../format.js";

const words = (name) =>
  name
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .toLowerCase()
    .split(/[^\p{L}]+/u);
const isNamed = (pattern) => (column) => words(column.name).some((word) => pattern.test(word));

const isOutcome = isNamed(
  /^(revenue|sales|spend|amount|conver\w+|clicks?|purchased?|profit|score|latency|outcome|price|value|len|weight|yield)$/,
);
const isEarlier = isNamed(/^(pre|before|prior|previous|baseline)$/);
const isCalendar = isNamed(/^(year|month|week|day|date|time|timestamp|hour)$/);
const isArm = isNamed(/^(variant|variation|arm|group|treat(ment|ed)?|trt|condition|version|bucket|cohort|experiment)$/);
const isPerson = isNamed(/^(id|user|userid|customer|account|visitor|subject|patient)$/);
const isTally = (column) => /^(count|counts|n|freq|frequency|times|total|abundance)$/i.test(column.name);
const BASELINE = /^(control|ctrl|ctl|baseline|placebo|original|old|before|default|holdout)$/i;
const IN_ORDER = new Intl.Collator("en", { numeric: true }).compare;

// The first of the columns that score highest, if any scores above 0.
function best(columns, score) {
  const scores = columns.map(score);
  const top = Math.max(...scores);
  return top > 0 ? columns[scores.indexOf(top)] : undefined;
}

function asValues(column) {
  if (column.chosen === "ignore" || (column.chosen === "category" && !column.isBinary)) return 0;
  if (isArm(column) || isCalendar(column) || isEarlier(column) || column.distinct < 2) return 1;
  return 2 + 4 * isOutcome(column) + (column.distinct > 5) + (column.type === "number") / 2;
}

// Groups are few, and each has several rows. Dates and identifiers are never taken for them.
function asGroups(column, total) {
  const { chosen, distinct } = column;
  if (!["category", "integer"].includes(chosen) || distinct < 2 || distinct > 20 || 2 * distinct > total) return 0;
  if (isArm(column)) return 8;
  if (chosen === "integer") return distinct <= 5 && !isPerson(column) && !isOutcome(column) ? 1 : 0;
  return isPerson(column) ? 0 : isCalendar(column) || column.isBinary ? 2 : 3 + 1 / distinct;
}

// Kinds are many, and some of them recur. Whole numbers are taken for them only in a table that has little else.
function asKinds(column, total, isAlone) {
  if (column.type !== "category")
    return isAlone && column.type === "integer" && !column.reason && !isTally(column) ? 0.5 : 0;
  return column.distinct + column.missing < total ? 2 + column.distinct / total : 1;
}

function fill(select, columns, blank, first) {
  const kept = select.value;
  select.replaceChildren(option("", blank), ...columns.map(({ key, name }) => option(key, name)));
  select.value = columns.some(({ key }) => key === kept) ? kept : (first?.key ?? "");
}

export function offerBaselines(fields, columns) {
  const levels = (columns.find(({ key }) => key === fields.sample_column.value)?.levels ?? []).toSorted(IN_ORDER);
  const kept = fields.baseline.value;
  fields.baseline.replaceChildren(
    ...(levels.length ? levels.map((level) => option(level)) : [option("", "the first")]),
  );
  fields.baseline.value = levels.includes(kept)
    ? kept
    : (levels.find((level) => BASELINE.test(level)) ?? levels[0] ?? "");
}

// What was chosen stays, unless the columns are new ones.
export function offerColumns(fields, columns, total, { isNew = false } = {}) {
  const offered = columns.filter((column) => column.isOffered);
  const numeric = offered.filter((column) => column.isNumeric);
  const optional = ["denominator_column", "covariate_column", "weight_column", "count_column", "edge_column"];
  if (isNew) {
    for (const name of [
      "column",
      "sample_column",
      "baseline",
      "kind_column",
      "tally_column",
      "unit_column",
      ...optional,
    ]) {
      fields[name].replaceChildren();
    }
  }
  fill(fields.column, numeric, numeric.length || !columns.length ? "choose…" : "no numbers", best(numeric, asValues));
  const others = offered.filter(({ key }) => key !== fields.column.value);
  fill(
    fields.sample_column,
    offered,
    "choose…",
    best(others, (column) => asGroups(column, total)),
  );
  const kinds = best(offered, (column) => asKinds(column, total, offered.length < 3));
  fill(fields.kind_column, offered, "choose…", kinds);
  fill(fields.unit_column, offered, "each row is its own");
  const repeated = offered.find(
    (column) => isPerson(column) && column.distinct > 20 && column.distinct + column.missing < total,
  );
  document.querySelector("#unit-hint").textContent = repeated
    ? `${quoted(repeated.name)} repeats. Choose it if its rows belong together, or the intervals may be too narrow.`
    : "Whose each row is, if one user or school has several.";
  for (const name of optional) fill(fields[name], numeric, "none");
  // A list of kinds in which none recurs has been tallied already.
  const tally = isNew && kinds?.distinct === total ? numeric.find(isTally) : undefined;
  fill(fields.tally_column, numeric, "once for each row", tally);
  offerBaselines(fields, columns);
}
