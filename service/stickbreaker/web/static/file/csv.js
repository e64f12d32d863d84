// A short table as CSV, with the decimal mark of the user's own file.

// An apostrophe goes before text that a spreadsheet would run, also after another locale's separator.
const inert = (text) => text.replace(/(^|[,;\t\r\n])(?=[\s"]*[-+=@\uff0d\uff0b\uff1d\uff20])/g, "$1'");

export function asCsv(records, dialect) {
  const [separator, mark] = dialect.decimal === "comma" ? [";", ","] : [",", "."];
  const cell = (value) => {
    if (typeof value !== "string") return String(value ?? "").replace(".", mark);
    return /[",;\t\r\n]/.test(value) ? `"${inert(value).replaceAll('"', '""')}"` : inert(value);
  };
  const text = records.map((record) => `${record.map(cell).join(separator)}\r\n`).join("");
  const bom = /[^\0-\x7f]/.test(text) ? "\ufeff" : ""; // by which Excel knows UTF-8
  return new Blob([bom, text], { type: "text/csv" });
}
