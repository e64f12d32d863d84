// The answers that are about each row: clusters, unusual rows, filled gaps and simulated rows.

import { element, small, table } from "../dom.js";
import { counted, figure, listed, percent, quoted, rarity, whole } from "../format.js";
import { ALL_ROWS } from "./rows.js";

const COLOURS = ["#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#B8A000"]; // as in the pictures
const MOST_PROFILED = 30;
const TELLING = 0.1; // the relevance from which a column is worth naming
const WAYS = ["high", "low", "late", "early", "unusual"]; // in which a reason says that a cell is odd

const prose = (text) => element("td", { className: "prose" }, text);
const value = (cell) => (typeof cell === "number" ? figure(cell, 5) : String(cell));

function cluster(number, forNone = "new") {
  if (number < 0) return forNone;
  const label = element("span", { className: "cluster" }, String(number));
  label.style.setProperty("--colour", COLOURS[number % COLOURS.length]);
  return label;
}

// With no header, the service calls the columns that it uses x1, x2 and so on, which are not their places in the file.
function renamer({ columns, dialect }) {
  if (dialect.header !== false) return (text) => text;
  return (text) => text.replace(/(?<=^|, )x(\d+)\b/g, (name, number) => columns[number - 1] ?? name);
}

const aboutNames = ({ dialect }) =>
  dialect.header === false ? " In the picture and the downloads, the columns that were used are x1, x2 and so on." : "";

function profileCell({ numbers, dates, levels, missing }) {
  const range = numbers ?? dates;
  if (range && range.lower === range.upper) return value(range.median);
  if (range) return [value(range.median), small(`${value(range.lower)} to ${value(range.upper)}`)];
  const [first, ...rest] = (levels ?? []).slice(0, 3).map(({ level, share }) => `${level} ${percent(share)}`);
  return first ? [first, small(rest.join(", "))] : `${percent(missing)} missing`;
}

// Every column is there, the most telling first, with a column of the table for each cluster.
function profiles(clusters, ranked) {
  const shown = clusters.slice(0, MOST_PROFILED);
  const line = ({ name, relevance, place }) => [
    name,
    percent(relevance),
    ...shown.map(({ profile }) => profileCell(profile[place])),
  ];
  const headings = [
    "Column",
    "Tells apart",
    ...shown.map(({ size }, number) => [cluster(number), small(counted(size, "row"))]),
  ];
  const cut = shown.length < clusters.length ? ` These are the ${shown.length} largest clusters.` : "";
  return [
    element("h2", {}, "The clusters, column by column"),
    element("p", { className: "hint about" }, `Medians with the middle 80%, or the commonest values.${cut}`),
    table("The clusters, column by column", headings, ranked.map(line)),
  ];
}

function fit({ result: { clusters, columns, source }, rows }) {
  const ranked = columns
    .map((column, place) => ({ ...column, name: source.columns[place], place }))
    .sort((first, second) => second.relevance - first.relevance);
  const telling = ranked
    .filter(({ relevance }) => relevance > TELLING)
    .slice(0, 3)
    .map(({ name }) => quoted(name));
  const apart = telling.length ? `, told apart most by ${listed(telling)}` : "";
  const size = clusters.reduce((sum, each) => sum + each.size, 0);
  const { cluster: labels, cluster_probability: probabilities } = rows.added;
  const leftOut = source.ignored_columns.map(({ name }) => quoted(name));
  const lines = clusters.map((each, number) => [
    cluster(number),
    `${whole(each.size)} (${percent(each.size / size)})`,
    prose(renamer(source)(each.description)),
  ]);
  return {
    sentence:
      clusters.length > 1
        ? `The ${counted(size, "row")} fall into ${clusters.length} clusters${apart}.`
        : `No separate groups were found among the ${counted(size, "row")}. To divide them all the same, give a number of clusters.`,
    remarks: (leftOut.length ? `Left out: ${listed(leftOut)}.` : "") + aboutNames(source),
    summary: [table("The clusters", ["Cluster", "Rows", "What sets it apart"], lines)],
    profile: profiles(clusters, ranked),
    csvLabel: "Your rows with their clusters",
    view: {
      beside: [
        ["Cluster", (place) => cluster(labels[place], "")],
        ["How sure", (place) => (labels[place] < 0 ? "" : percent(Math.min(probabilities[place], 0.999)))],
      ],
      filters: [
        ALL_ROWS,
        ...clusters.map((each, number) => ({
          label: `Cluster ${number}`,
          has: (place) => labels[place] === number,
          total: each.size,
        })),
      ].slice(0, clusters.length > 1 ? undefined : 1),
    },
  };
}

function predict({ result, rows }, { fields, model, isOwn }) {
  const { cluster: labels, tail_probability: tails } = rows.added;
  const renamed = renamer(result.source);
  const reasons = rows.added.reason.map(renamed);
  const [count, size, tail] = [rows.n_odd, result.source.rows, 1 - fields.rarity.value];
  const worded = ({ column, tail_probability, expected }) =>
    `${renamed(column)}: ${value(expected)} expected (${rarity(tail_probability)})`;
  const why = (place) => rows.reasons?.[place].map(worded).join("\n") ?? reasons[place];
  const isBlamed = (place, column) =>
    WAYS.some((way) => reasons[place].startsWith(`${rows.names[column]} is ${way}: `));
  const odd = { label: "Unusual rows", has: (place) => reasons[place] !== "", total: count };
  const byChance = size * tail < 0.5 ? "none" : `about ${whole(size * tail)}`;
  const ownRows =
    " The model was fitted to these same rows, so odd ones that are many or alike can pass for a cluster.";
  return {
    sentence: `${count ? whole(count) : "None"} of the ${counted(size, "row")} ${count > 1 ? "are" : "is"} unusual, going by ${model.about}.`,
    remarks: `The oddest come first. Among so many ordinary rows, ${byChance} would be marked by chance.${isOwn ? ownRows : ""}${aboutNames(result.source)}`,
    csvLabel: "Your rows with their scores",
    view: {
      beside: [
        ["How rare", (place) => (tails[place] === null ? "" : rarity(tails[place]))],
        ["Why", (place) => prose(why(place))],
        ["Cluster", (place) => (tails[place] === null ? "" : cluster(labels[place]))],
      ],
      filters: count ? [odd, ALL_ROWS] : [ALL_ROWS],
      cell: (place, column) =>
        isBlamed(place, column) ? element("td", { className: "blamed" }, rows.cells[place][column]) : undefined,
    },
  };
}

function impute({ result, rows }, { model, level }) {
  const count = rows.counts.reduce((sum, [, each]) => sum + each, 0);
  const filled = new Map(rows.filled.map((cell) => [`${cell.row + rows.first} ${cell.column}`, cell]));
  const gapped = new Set(rows.filled.map(({ row }) => row + rows.first));
  const mark = result.source.dialect.decimal === "comma" ? "," : ".";
  const written = (cell) =>
    typeof cell === "number" ? String(Number(cell.toPrecision(10))).replace(".", mark) : String(cell);
  const doubt = ({ lower, upper, probability }) =>
    probability === null ? `${written(lower)} to ${written(upper)}` : `${percent(Math.min(probability, 0.999))} likely`;
  const where = listed(rows.counts.map(([name, each]) => `${quoted(name)} (${whole(each)})`));
  const withGaps = {
    label: "Rows that had gaps",
    has: (place) => gapped.has(rows.numbers[place]),
    total: rows.n_gapped,
  };
  return {
    sentence: count
      ? `${counted(count, "missing cell")} in ${counted(rows.n_gapped, "row")} ${count > 1 ? "were" : "was"} filled in from ${model.about}.`
      : "There was nothing to fill in: no cell is missing in the columns that are used.",
    remarks: count
      ? `The gaps were in ${where}. Under each new cell is its ${level} interval, or how likely it is.`
      : "",
    csvLabel: "Your rows with the gaps filled",
    view: {
      filters: count ? [withGaps, ALL_ROWS] : [ALL_ROWS],
      cell(place, column) {
        const cell = filled.get(`${rows.numbers[place]} ${rows.names[column]}`);
        return cell && element("td", { className: "marked" }, written(cell.value), small(doubt(cell)));
      },
    },
  };
}

function sample({ rows }, { model, given }) {
  const fixed = given.size
    ? `, each with ${listed([...given].map(([name, cell]) => `${quoted(name)} at ${cell}`))}`
    : "";
  return {
    sentence: `Here ${rows.total > 1 ? "are" : "is"} ${counted(rows.total, "made-up row")} from ${model.about}${fixed}.`,
    remarks: "They are not anonymous: some can lie close to real rows.",
    csvLabel: "The made-up rows",
    made: {
      title: "Made-up rows",
      about: "",
      rows,
      beside: [["Cluster", (place) => cluster(rows.added.cluster[place])]],
    },
  };
}

export const MIXTURE_ANSWERS = { fit, predict, impute, sample };
