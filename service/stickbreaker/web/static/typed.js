// Reading the numbers that people type. What cannot be read is named.

import { Mistake } from "./service.js";

const NUMBER = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;
// Groups of three digits are thousands, whichever sign a country puts between them.
const GROUPED = /(?<![\d.,])[1-9]\d{0,2}([,.'’\s])\d{3}(\1\d{3})*(?![\d.]|,\d)/g;

const named = (word) => `“${word.length > 30 ? `${word.slice(0, 29)}…` : word}”`;
const wordsOf = (text) => text.split(/[\s,;]+/).filter(Boolean);

export function numberIn(field, word) {
  const plain = word.replace("−", "-");
  if (!NUMBER.test(plain)) throw new Mistake(field, `${named(word)} is not a number.`);
  if (!Number.isFinite(Number(plain))) throw new Mistake(field, `${named(word)} is too large.`);
  return Number(plain);
}

// Spaces, commas and semicolons all part values. Only in `1,5 2,5` may a comma be a decimal one.
export function numbersIn(field, text) {
  const runs = text.split(/[\s;]+/).filter(Boolean);
  const doubtful = runs.length > 1 && runs.find((run) => /^[-+−]?\d+,\d+,?$/.test(run));
  if (doubtful) {
    const [one, two] = [doubtful.replace(",", "."), doubtful.replace(",", " ")].map((each) => each.replace(",", ""));
    throw new Mistake(field, `${named(doubtful)} could be one value or two. Write ${one} or ${two}.`);
  }
  return wordsOf(text).map((word) => numberIn(field, word));
}

export function countsIn(field, text) {
  return wordsOf(text.replace(GROUPED, (digits) => digits.replace(/\D/g, ""))).map((word) => {
    const count = numberIn(field, word);
    if (!Number.isSafeInteger(count) || count < 0) throw new Mistake(field, `${named(word)} is not a count.`);
    return count;
  });
}

// Undefined if the field is blank.
export function countIn(field, text) {
  const counts = countsIn(field, text);
  if (counts.length > 1) throw new Mistake(field, "Give one number.");
  return counts[0];
}
