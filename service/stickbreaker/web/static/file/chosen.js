// Choosing files, by the dialog or by dropping, and holding on to what was in them.

import { quoted } from "../format.js";
import { Mistake } from "../service.js";

const MOST_BYTES = 2 ** 30;

// `takers` has a function for each file field. A file that is dropped beside them goes to the first.
export function acceptFiles(section, takers) {
  const inputs = Object.keys(takers).map((name) => section.querySelector(`[name=${name}]`));
  for (const input of inputs) {
    input.addEventListener("change", () => {
      const [file] = input.files;
      input.value = ""; // or choosing the same file again would be no change
      if (file) takers[input.name](file);
    });
  }
  for (const type of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(type, (event) => {
      if (section.hidden || !event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      const input = inputs.find((each) => each.parentElement.contains(event.target)) ?? inputs[0];
      for (const each of inputs) each.parentElement.classList.toggle("dragging", each === input && type === "dragover");
      if (type === "drop" && event.dataTransfer.files.length) takers[input.name](event.dataTransfer.files[0]);
    });
  }
}

export function showName(input, name) {
  input.parentElement.querySelector("strong").textContent = name;
  input.parentElement.querySelector("span").textContent = "Choose or drop another";
}

const bytesOf = (file) =>
  file.arrayBuffer().then(
    (buffer) => new Uint8Array(buffer),
    () => undefined,
  );

function areEqual(first, second) {
  if (first.length !== second.length) return false;
  for (let place = 0; place < first.length; place++) if (first[place] !== second[place]) return false;
  return true;
}

// A browser cannot send a file that was saved again after it was chosen, and calls that a failure of the network.
// So the page sends a copy, and checks first that it is still a true one.
export class ChosenFile {
  constructor(original) {
    this.original = original;
    this.name = original.name;
  }

  async copy() {
    if (this.original.size > MOST_BYTES) throw new Mistake("file", `${quoted(this.name)} is too large for this page.`);
    const bytes = await bytesOf(this.original);
    if (!bytes || (this.bytes && !areEqual(bytes, this.bytes))) {
      const what = this.bytes ? "has changed since you chose it" : "cannot be opened";
      throw new Mistake("file", `${quoted(this.name)} ${what}. Choose it again.`);
    }
    this.bytes = bytes;
    return (this.file ??= new File([bytes], this.name));
  }
}
