// The answers that are about a column: its statistics, a comparison of groups, and a forecast of new kinds.
// Each has `records` for its CSV, with every digit.

import { small, table } from "../dom.js";
import { chance, counted, figures, quoted, whole } from "../format.js";

const capital = (text) => text[0].toUpperCase() + text.slice(1);
const ENDINGS = { one: "st", two: "nd", few: "rd", other: "th" };
const ordinal = (number) => number + ENDINGS[new Intl.PluralRules("en", { type: "ordinal" }).select(number)];

// How to speak of a statistic, and whether it is a share.
function subjectOf(name, { fields, columns }) {
  const [values, units, divisor] = ["column", "unit_column", "denominator_column"].map((field) =>
    columns.find(({ key }) => key === fields[field].value),
  );
  const [kind, at] = name.toLowerCase().split(":");
  const isOfRows = !(units && fields.per.value);
  const what = fields.edge_column.value
    ? "the values"
    : quoted(values.name) + (isOfRows ? "" : ` per ${quoted(units.name)}`);
  if (divisor) return { words: `ratio of ${quoted(values.name)} to ${quoted(divisor.name)}`, isMean: true };
  if (at)
    return {
      words: `share of ${what} ${kind === "above" ? "above" : "at or below"} ${at}`,
      isMean: true,
      isShare: true,
    };
  if (kind === "mean" && values?.isBinary && isOfRows && !fields.edge_column.value)
    return { words: `rate of ${what}`, isMean: true, isShare: true };
  const noun =
    { mean: "mean", median: "median", std: "standard deviation" }[kind] ??
    `${ordinal(Number(kind.slice(1)))} percentile`;
  return { words: `${noun} of ${what}`, isMean: kind === "mean" };
}

// For a mean, the posterior's own mean is the one that a spreadsheet gives.
const numbersOf = (summary, { isMean }) => [
  isMean ? (summary.mean ?? summary.median) : summary.median,
  summary.lower,
  summary.upper,
];
const liftOf = (ratio) => [ratio.median, ratio.lower, ratio.upper].map((each) => 100 * (each - 1));

function written(summary, subject, style = {}) {
  const numbers = numbersOf(summary, subject);
  return subject.isShare
    ? figures(
        numbers.map((share) => 100 * share),
        { digits: 3, unit: "%", ...style },
      )
    : figures(numbers, style);
}

const writtenLift = (ratio) => figures(liftOf(ratio), { digits: 3, sign: "exceptZero", unit: "%" });
const writtenDifference = (summary, subject) =>
  written(summary, subject, { sign: "exceptZero", ...(subject.isShare && { unit: " points" }) });
const withInterval = ([middle, lower, upper]) => [middle, small(`${lower} to ${upper}`)];
const capped = (cap) => (cap === null ? "" : ` Values were capped at ${figures([cap])[0]}.`);

function statistics({ result }, asking) {
  const { level } = asking;
  const lines = result.statistics.map((each) => ({ each, subject: subjectOf(each.name, asking) }));
  const [middle, lower, upper] = written(lines[0].each, lines[0].subject);
  const line = ({ each, subject }) => {
    const [estimate, ...ends] = written(each, subject);
    return [each.name, estimate, ends.join(" to ")];
  };
  return {
    sentence: `The ${lines[0].subject.words} is ${middle}, and with ${level} probability it lies between ${lower} and ${upper}.`,
    remarks: `From ${counted(result.n, "observation")}.${capped(result.cap)}`,
    summary: [table("The statistics", ["Statistic", "Estimate", `${level} interval`], lines.map(line))],
    records: [
      ["statistic", "estimate", "lower", "upper"],
      ...lines.map(({ each, subject }) => [each.name, ...numbersOf(each, subject)]),
    ],
  };
}

// A group that is known by a number goes by its column's name too.
function groupName(name, { fields, columns }) {
  const column = columns.find(({ key }) => key === fields.sample_column.value);
  return quoted(column.isNumeric ? `${column.name} = ${name}` : name);
}

// Whether a lift is far from what the two groups' own figures would give.
function isShrunk(each, base, subject) {
  const own = numbersOf(each.value, subject)[0] / numbersOf(base.value, subject)[0];
  return each.ratio && Math.abs(own - each.ratio.median) > 0.01 + 0.1 * Math.abs(own - 1);
}

function verdict(each, baseline, subject, asking) {
  const [middle, lower, upper] = each.ratio ? writtenLift(each.ratio) : writtenDifference(each.difference, subject);
  const [name, base, isHigher] = [
    groupName(each.sample, asking),
    groupName(baseline, asking),
    each.probability_greater >= each.probability_less,
  ];
  const isClear = each.difference.lower > 0 || each.difference.upper < 0;
  const way = isHigher ? "higher" : "lower";
  const finding = isClear
    ? `${name} has a ${way} ${subject.words} than ${base}`
    : `${name} does not clearly differ from ${base} in the ${subject.words}`;
  const odds = chance(isHigher ? each.probability_greater : each.probability_less);
  return `${finding}: ${middle}, with a ${asking.level} interval of ${lower} to ${upper}. The chance that ${name} is ${way} is ${odds}.`;
}

function compare({ result: { comparisons, baseline, cap } }, asking) {
  const subject = (each) => subjectOf(each.statistic, asking);
  const rivals = comparisons.filter((each) => each.statistic === comparisons[0].statistic && each.difference);
  const leader = rivals.reduce((best, each) => (each.difference.median > best.difference.median ? each : best));
  const isOneStatistic = comparisons.length === rivals.length + 1;
  const line = (each) => [
    isOneStatistic ? each.sample : [each.sample, small(each.statistic)],
    withInterval(written(each.value, subject(each))),
    each.ratio ? withInterval(writtenLift(each.ratio)) : each.difference ? "" : "baseline",
    each.difference ? withInterval(writtenDifference(each.difference, subject(each))) : "",
    each.difference ? chance(each.probability_greater) : "",
    chance(each.probability_highest),
  ];
  const none = [null, null, null];
  const record = (each) => [
    each.statistic,
    each.sample,
    ...numbersOf(each.value, subject(each)),
    ...(each.ratio ? liftOf(each.ratio) : none),
    ...(each.difference ? numbersOf(each.difference, subject(each)) : none),
    each.probability_greater,
    each.probability_highest,
    each.expected_loss,
  ];
  const withEnds = (name) => [name, `${name}_lower`, `${name}_upper`];
  const names = ["statistic", "group", ...["estimate", "lift_percent", "difference"].flatMap(withEnds)];
  const headings = [
    "Group",
    isOneStatistic ? capital(leader.statistic) : "Estimate",
    "Lift",
    "Difference",
    "Chance above baseline",
    "Chance highest",
  ];
  const remarks = [
    rivals.length > 1 &&
      `${groupName(leader.sample, asking)} is the highest of the ${rivals.length} groups that are set against the baseline.`,
    `Under each figure is its ${asking.level} interval.`,
    isShrunk(
      leader,
      comparisons.find((each) => each.sample === baseline),
      subject(leader),
    ) &&
      (asking.fields.covariate_column.value
        ? "Lifts and differences are adjusted for the earlier value, and the groups' own figures are not."
        : "A lift allows for how little a small group shows, so it is not the plain ratio of the groups' figures."),
    !leader.ratio && "There is no lift in per cent, since the baseline may be 0 or less.",
  ];
  return {
    sentence: verdict(leader, baseline, subject(leader), asking),
    remarks: remarks.filter(Boolean).join(" ") + capped(cap),
    summary: [table("The comparison", headings, comparisons.map(line))],
    records: [[...names, "probability_greater", "probability_highest", "expected_loss"], ...comparisons.map(record)],
  };
}

function novelty({ result: { n, kinds, forecasts, new_probability } }, { level }) {
  const expected = (count) => (count < 10 ? count.toFixed(1) : whole(count));
  const interval = ({ lower, upper }) => `${whole(lower)} to ${whole(upper)}`;
  const [first] = forecasts;
  const about = first.expected_new < 0.05 ? "almost no" : `about ${expected(first.expected_new)}`;
  const line = (each) => [
    whole(each.future),
    expected(each.expected_new),
    interval(each),
    chance(each.new_probability),
  ];
  const names = ["future", "expected_new", "lower", "upper", "new_probability"];
  return {
    sentence:
      `${counted(first.future, "further observation")} should bring ${about} new kinds, ` +
      `and with ${level} probability ${interval(first)}.`,
    remarks: `So far there are ${counted(kinds, "kind")} in ${counted(n, "observation")}. The chance that the next is new is ${chance(new_probability)}.`,
    summary: [
      table(
        "The forecasts",
        ["Further", "New kinds", `${level} interval`, "Chance of a new one then"],
        forecasts.map(line),
      ),
    ],
    records: [names, ...forecasts.map((each) => names.map((name) => each[name]))],
  };
}

export const COLUMN_ANSWERS = { statistics, compare, novelty };
