// For each question, the call that the form stands for. What the page can tell is wrong, it says before asking.

import { listed, quoted, whole } from "../format.js";
import { Mistake } from "../service.js";
import { countIn, countsIn } from "../typed.js";
import { changedTypes } from "./columns.js";
import { readingEntries } from "./reading.js";

const USUAL_SIMULATED = 1000;
const MOST_SIMULATED = 1_000_000;

// Entries of the form for those of these fields that are filled in.
const filled = (fields, ...names) =>
  names
    .map((name) => fields[name])
    .filter((field) => (field.type === "checkbox" ? field.checked : field.value.trim()))
    .map((field) => [field.dataset.field ?? field.name, field.value]);

const counts = (fields, ...names) =>
  names.flatMap((name) => [countIn(name, fields[name].value) ?? []].flat().map((count) => [name, String(count)]));

// Naming columns of a file with no header must not make the service look for one.
function upload(path, { fields, file, table }, entries) {
  const hasNoHeader = table.dialect.header === false && !fields.header.value;
  return {
    path: `${path}/csv`,
    form: [["file", file], ...readingEntries(fields), ...(hasNoHeader ? [["header", "false"]] : []), ...entries],
  };
}

function fit(asking) {
  const { fields, columns } = asking;
  if (!columns.some(({ chosen, key }) => chosen !== "ignore" && key !== fields.weight_column.value)) {
    const reasons = columns.filter((column) => column.reason).map(({ name, reason }) => `${quoted(name)} (${reason})`);
    const why =
      reasons.length === columns.length
        ? `No column describes the rows: ${listed(reasons)}.`
        : "Every column is left out.";
    throw new Mistake("", `${why} To use one, choose a type under its name.`);
  }
  const types = Object.keys(changedTypes(columns)).length ? [["types", JSON.stringify(changedTypes(columns))]] : [];
  return upload("mixture/fit", asking, [
    ...types,
    ...filled(fields, "weight_column"),
    ...counts(fields, "n_clusters", "seed"),
  ]);
}

// A model of a file with no header has no names, so it is told which columns were fitted.
const withModel = ({ model }) => [
  ["model", model.file],
  ...(model.model.columns ? [] : (model.names ?? [])).map((name) => ["columns", name]),
];

function sample({ fields, model, given }) {
  const n = countIn("n", fields.n.value) ?? USUAL_SIMULATED;
  if (n < 1 || n > MOST_SIMULATED) throw new Mistake("n", `This page makes from 1 to ${whole(MOST_SIMULATED)} rows.`);
  const own = (name) => (model.model.columns || !model.names ? name : `x${model.names.indexOf(name) + 1}`);
  const cells = given.size ? Object.fromEntries([...given].map(([name, cell]) => [own(name), cell])) : undefined;
  const json = { n, given: cells, seed: countIn("seed", fields.seed.value), model: model.model };
  return { path: "mixture/sample", json, modelFile: model.file };
}

function measurements({ fields, columns, file }) {
  if (!columns.some((column) => column.isNumeric)) {
    throw new Mistake("column", `This question needs a column of numbers, and ${quoted(file.name)} has none.`);
  }
  const values = fields.edge_column.value ? ["edge_column", "cumulative"] : ["column"];
  if (!fields[values[0]].value) throw new Mistake("column", "Choose the column that holds the values.");
  const units = fields.unit_column.value ? ["unit_column", "per"] : [];
  const statistics = fields.statistics.value
    .replace(/\s*:\s*/g, ":")
    .split(/[\s;]+|,(?!\d)/)
    .filter(Boolean);
  return [
    ...filled(fields, ...values, ...units, "denominator_column", "weight_column", "count_column", "cap", "level"),
    ...statistics.map((name) => ["statistics", name]),
    ...counts(fields, "seed"),
  ];
}

function compare(asking) {
  const { fields, columns, mostGroups } = asking;
  const entries = measurements(asking);
  const groups = columns.find(({ key }) => key === fields.sample_column.value);
  if (!groups) throw new Mistake("sample_column", "Choose the column that says which group each row is in.");
  if (groups.distinct < 2 || groups.distinct > mostGroups) {
    const count = groups.distinct < 2 ? "only one value" : `${whole(groups.distinct)} different values`;
    const advice = `Choose a column that sorts the rows into 2 to ${whole(mostGroups)} groups.`;
    throw new Mistake("sample_column", `${quoted(groups.name)} has ${count}. ${advice}`);
  }
  return upload("posterior/compare", asking, [
    ...entries,
    ...filled(fields, "sample_column", "baseline", "covariate_column"),
  ]);
}

function novelty(asking) {
  const { fields } = asking;
  if (!fields.kind_column.value && !fields.tally_column.value) {
    throw new Mistake("column", "Choose the column that names each row's kind.");
  }
  const horizons = countsIn("future", fields.future.value).map((count) => ["future", String(count)]);
  return upload("predict/novelty", asking, [...filled(fields, "kind_column", "tally_column", "level"), ...horizons]);
}

export const REQUESTS = {
  fit,
  predict: (asking) =>
    upload("mixture/predict", asking, [...withModel(asking), ...filled(asking.fields, "rarity", "explain")]),
  impute: (asking) =>
    upload("mixture/impute", asking, [
      ...withModel(asking),
      ...filled(asking.fields, "level"),
      ...counts(asking.fields, "seed"),
    ]),
  sample,
  statistics: (asking) => upload("posterior/statistics", asking, measurements(asking)),
  compare,
  novelty,
};
