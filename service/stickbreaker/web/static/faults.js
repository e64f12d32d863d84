// Showing what went wrong: beside the field at fault, or above the answer if no field in view is.

import { element } from "./dom.js";
import { Mistake, Problem, key } from "./service.js";
import { fieldsNamedIn, reworded } from "./wording.js";

let notes = 0;

// Each fault as [the path of its field, its words].
function faultsOf(error) {
  if (error instanceof Mistake) return [[error.field, error.message]];
  if (!(error instanceof Problem)) {
    reportError(error);
    return [["", "The page met a fault of its own. Please report it, with what the browser's console shows."]];
  }
  if (error.status === 401) {
    const words = key()
      ? "The server did not accept this API key. Check it"
      : "This server needs its API key. Enter it";
    return [["", `${words} at the top of the page.`]];
  }
  if (error.status === 503) return [["", "The server is busy. Try again in a moment."]];
  if (!error.errors.length) return [["", reworded(error.message)]];
  return error.errors.map(({ pointer, detail }) => [decodeURIComponent(pointer.slice(2)), reworded(detail)]);
}

// A field stands for the request's field of its name, unless `data-field` says another.
function fieldAt(form, path) {
  const inView = [...form.elements].filter((field) => field.name && !field.closest("[hidden]"));
  const named = (name) => inView.find((field) => (field.dataset.field ?? field.name) === name);
  return path === "file" ? undefined : (named(path) ?? named(path.split("/")[0]));
}

export function clearFaults(section) {
  section.querySelector(".result > .error").textContent = "";
  section.querySelectorAll("form .error").forEach((note) => note.remove());
  for (const field of section.querySelectorAll("form [aria-invalid]")) {
    field.removeAttribute("aria-invalid");
    field.removeAttribute("aria-errormessage");
  }
}

// Returns the element that has the first fault.
export function showFaults(section, error) {
  const [form, general] = [section.querySelector("form"), section.querySelector(".result > .error")];
  const reveal = (field) => field?.closest("details")?.setAttribute("open", "");
  clearFaults(section);
  if (error.status === 401) document.querySelector("#access").open = true;
  const shown = faultsOf(error).map(([path, words]) => {
    fieldsNamedIn(words).forEach((name) => reveal(fieldAt(form, name)));
    const field = fieldAt(form, path);
    if (!field) {
      general.append(general.textContent && " ", words);
      return general;
    }
    const note = element("p", { className: "error", role: "alert", id: `fault-${++notes}` }, words);
    field.closest("label, .slider").after(note);
    field.setAttribute("aria-invalid", "true");
    field.setAttribute("aria-errormessage", note.id);
    reveal(field);
    return note;
  });
  return shown[0];
}
