// For each job, the rows of the table that sums up its reply.

const figure = (number, digits = 4) =>
  Math.abs(number) >= 10 ** digits
    ? Math.round(number).toLocaleString("en")
    : number.toLocaleString("en", { maximumSignificantDigits: digits });
const percent = (share) => (share === null ? "" : `${(100 * share).toFixed(1)}%`);
const interval = ({ lower, upper }) => `${figure(lower)} to ${figure(upper)}`;
const summary = (each) => (each ? `${figure(each.median)} (${interval(each)})` : "");

export const KEY_NUMBERS = {
  statistics: ({ statistics }) =>
    statistics.map((each) => ({ Statistic: each.name, Estimate: figure(each.median), Interval: interval(each) })),

  compare: ({ comparisons }) =>
    comparisons.map((each) => ({
      Statistic: each.statistic,
      Sample: each.sample,
      Estimate: summary(each.value),
      "Above the baseline by": summary(each.difference),
      "Chance it is above": percent(each.probability_greater),
      "Chance it is highest": percent(each.probability_highest),
    })),

  novelty: ({ forecasts, kinds }) =>
    forecasts.map((each) => ({
      "Kinds so far": figure(kinds),
      "Further observations": figure(each.future),
      "New kinds": figure(each.expected_new),
      Interval: interval(each),
    })),

  fit: ({ clusters, columns }) => {
    const numbers = columns.filter(({ type }) => type === "number" || type === "integer").slice(0, 6);
    return clusters.slice(0, 20).map((each, number) => ({
      Cluster: number,
      Rows: figure(each.size),
      ...Object.fromEntries(numbers.map(({ name }, at) => [`Mean ${name}`, figure(each.mean[at])])),
    }));
  },

  predict: ({ tail_probability: tails, labels }) =>
    Array.from(tails.keys())
      .sort((first, second) => tails[first] - tails[second])
      .slice(0, 10)
      .map((row) => ({
        "Most unusual rows": row + 1,
        "Tail probability": tails[row] < 1e-6 ? "under 0.000001" : figure(tails[row], 2),
        Cluster: labels[row] < 0 ? "new" : labels[row],
      })),
};
