// The options that say how a file is read, and the words for how it was.

import { option } from "../dom.js";
import { counted, quoted } from "../format.js";
import { countIn } from "../typed.js";

export const READING = ["sheet", "separator", "decimal", "header", "skip_rows", "encoding", "missing"];
const SEPARATORS = { ",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces" };

// What suited one file would misread the next without a sign, as a decimal comma does to 1,966.
export function resetReading(fields) {
  showSheets(fields, []);
  for (const name of READING) fields[name].value = "";
}

export function showSheets(fields, sheets) {
  const chosen = fields.sheet.value;
  fields.sheet.replaceChildren(...sheets.map((name, place) => option(place ? name : "", name)));
  fields.sheet.value = sheets.includes(chosen) ? chosen : "";
  fields.sheet.parentElement.hidden = sheets.length < 2;
}

export function readingEntries(fields) {
  return READING.flatMap((name) => {
    const text = fields[name].value;
    if (name === "skip_rows") return text.trim() ? [[name, String(countIn(name, text))]] : [];
    const values = name === "missing" ? text.split(/;|,(?!\d)/).map((word) => word.trim()) : [text];
    return values.filter((value) => value.trim()).map((value) => [name, value]);
  });
}

export function describeReading({ total, names, dialect }, columns) {
  const { separator, decimal, header, skip_rows: skipped, sheet, encoding } = dialect;
  const parts = [
    `${counted(total, "row")} and ${counted(names.length, "column")}`,
    sheet && `sheet ${quoted(sheet)}`,
    SEPARATORS[separator] && `separated by ${SEPARATORS[separator]}`,
    separator && columns.some(({ type }) => type === "number") && `decimal ${decimal}`,
    encoding !== "utf-8" && encoding,
    header === false && "no header row",
    skipped && `${counted(skipped, "line")} skipped`,
  ];
  return `${parts.filter(Boolean).join(", ")}.`;
}
