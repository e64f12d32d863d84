// The service's messages name the fields of a request. These rules put them in the page's own words.

const LABELS = {
  baseline: "Baseline",
  cap: "Cap",
  counts: "Counts",
  covariates: "Adjust for an earlier value",
  cumulative: "Counts are running totals",
  decimal: "Decimal mark",
  denominators: "Divide by",
  edge_column: "Bucket edges",
  edges: "Bucket edges",
  encoding: "Encoding",
  header: "Header row",
  missing: "Words for a missing cell",
  n_clusters: "Number of clusters",
  observations: "Values",
  separator: "Separator",
  sheet: "Sheet",
  skip_rows: "Lines to skip",
  units: "Unit",
  weights: "Weights",
};
const label = (name) => `“${LABELS[name]}”`;

const RULES = [
  [/ Or set alpha above 0, with a base\./, ""],
  [/, or give alpha and discount/, ""],
  [/, and fetch the rest with \w+/, ""],
  [/with `explain` on \/mixture\/predict/, "by asking “Which rows are unusual?”"],
  [/or null to leave it free/, "or leave this blank"],
  [/ `counts` can stand for repeated values\./, ""],
  [
    /Setting `n_clusters`, or more `chains` and `sweeps`, may help/,
    "Setting `n_clusters`, or leaving columns out, may help",
  ],
  [/^The chains disagree, so another/, "These clusters are not settled: another"],
  [
    /Or declare the column `category` or `ignore` in `types`/,
    "Or under the column's name, choose “category” or “leave out”",
  ],
  [/Declare the column `number` in `types`/, "Under the column's name, choose “number”"],
  [/give it a type in `types`/, "choose a type under its name"],
  [/With `per` set to unit/, "For units' totals"],
  [
    /Send it as \/mixture\/fit gave it|Send the `model` field of a \/mixture\/fit reply/,
    "Choose a model as this page saved it",
  ],
  [/Set columns to those that were fitted/, "Give the file just the columns that were fitted"],
  [/header(=| to )false/, "header to no"],
  [/header to true or false/, "header to yes or no"],
  [/This needs about [\d,]+ seconds.*?; `\w+` is [\d,.]+\./, "This would take longer than this server allows."],
  [/This needs about [\d,]+ bytes.*?; `\w+` is [\d,.]+\./, "This is too large for this server."],
  [/The work passed `\w+`, which is [\d,.]+\./, "This is more work than this server allows."],
  [/the limit `max_\w+`|`max_\w+`/g, "this server's limit"],
  [/Send at most ([\d,]+) bytes\./, "The file is too large for this server, which takes $1 bytes."],
  [/Send less than this server's limit, which \/limits shows\./, "The file is too large for this server."],
  [/Report it with the X-Request-ID header/, "Please report it"],
  [
    /\b([Ss]et|or) (decimal|encoding|header|separator|sheet|skip_rows)(?= to | or | if |\.)/g,
    (_, verb, name) => `${verb} ${label(name)}`,
  ],
  [/`([^`]*)`/g, (_, name) => (Object.hasOwn(LABELS, name) ? label(name) : `“${name}”`)],
];

// The service quotes users' text as Python does. That is set aside, so that no rule can touch it.
const USERS_TEXT = /(?<!\w)(?:'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)")(?!\w)/g;

export function reworded(message) {
  const aside = [];
  let text = message.replace(USERS_TEXT, (_, single, double) => `\0${aside.push(single ?? double) - 1}\0`);
  for (const [pattern, words] of RULES) text = text.replace(pattern, words);
  return text.replace(/\0(\d+)\0/g, (_, place) => `“${aside[place]}”`);
}

export const fieldsNamedIn = (text) => Object.keys(LABELS).filter((name) => text.includes(label(name)));
