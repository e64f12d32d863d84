// The view for a file.

import { KEY_NUMBERS } from "./key-numbers.js";
import { Result, element } from "./result.js";
import { Problem, followEvents, send } from "./service.js";

const LISTS = ["statistics", "future", "missing"];
const READING = ["file", "header", "separator", "skip_rows", "encoding", "sheet", "missing"];

export function fileView(section) {
  const result = new Result(section);
  const { form } = result;
  const fields = form.elements;
  const job = () => fields.job.value.split("/")[1];
  let columns = [];
  let lastFit;
  let running = new AbortController();

  // Starting anything stops what came before it, on the server too.
  async function attempt(task) {
    running.abort();
    running = new AbortController();
    result.clearErrors();
    try {
      if (!fields.file.files.length) {
        throw new Problem({ errors: [{ pointer: "#/file", detail: "Choose a file." }] });
      }
      await task(running.signal);
      result.progress();
    } catch (error) {
      result.fail(error);
    }
  }

  function formOf(names) {
    const entries = [...new FormData(form)].filter(([name, value]) => names(name) && (value.name ?? value));
    return entries.flatMap(([name, value]) =>
      LISTS.includes(name) ? value.trim().split(/,?\s+|,(?=[a-z])/).map((item) => [name, item]) : [[name, value]],
    );
  }

  function showFields() {
    for (const part of form.querySelectorAll("[data-jobs]")) {
      part.hidden = !part.dataset.jobs.split(" ").includes(job());
    }
    const numeric = columns.filter((column) => column.is_numeric);
    const textFirst = [...columns.filter((column) => !column.is_numeric), ...numeric];
    const options = (list) => list.map(({ name }) => element("option", { value: name }, name));
    const booleans = columns.filter((column) => column.kind === "booleans" && !column.is_numeric);
    fields.column.replaceChildren(...options(job() === "novelty" ? textFirst : [...numeric, ...booleans]));
    fields.sample_column.replaceChildren(...options(textFirst));
    fields.count_column.replaceChildren(element("option", { value: "" }, "each row once"), ...options(numeric));
    const box = ({ name, is_fitted }) =>
      element("label", {}, element("input", { type: "checkbox", value: name, checked: is_fitted }), ` ${name}`);
    fields.columns.querySelector("div").replaceChildren(...columns.map(box));
  }

  async function readColumns(signal) {
    result.progress("Reading the file");
    columns = [];
    showFields();
    const call = { path: "playground/columns", form: formOf((name) => READING.includes(name)) };
    ({ columns } = await (await send(call, "application/json", signal)).json());
    showFields();
  }

  function currentCall() {
    const given = formOf((name) => name !== "job" && !fields.namedItem(name).closest("[hidden]"));
    if (job() === "fit") {
      const chosen = [...fields.columns.querySelectorAll(":checked")];
      if (!chosen.length) throw new Problem({ errors: [{ pointer: "#/columns", detail: "Tick a column." }] });
      given.push(...chosen.map((box) => ["columns", box.value]));
    }
    if (job() === "predict" && !fields.model.files.length && lastFit) given.push(["model", lastFit]);
    return { path: `${fields.job.value}/csv`, form: given };
  }

  async function run(signal) {
    if (!columns.length) await readColumns(signal);
    const [call, name] = [currentCall(), job()];
    result.root.classList.add("stale");
    result.command(call);
    result.progress("Computing");
    const response = await send(call, name === "fit" ? "text/event-stream" : "application/json", signal);
    const report = ({ done, total }) => result.progress("Sampling", done / total);
    const text = await (name === "fit" ? followEvents(response, report) : response.text());
    const [reply, saved] = [JSON.parse(text), new File([text], `${name}.json`, { type: "application/json" })];
    if (name === "fit") lastFit = saved;
    // The picture is of this very answer, even if the server picked the seed.
    if ("seed" in reply && !fields.seed.value) call.form.push(["seed", String(reply.seed)]);
    result.command(call);
    result.part("img").hidden = true;
    result.numbers(KEY_NUMBERS[name](reply), reply.warnings);
    result.downloads([saved]);
    result.progress("Drawing");
    const picture = await (await send(call, "image/png", signal)).blob();
    result.picture(picture, "A picture of the answer in the table below");
    result.downloads([saved, new File([picture], `${name}.png`, { type: "image/png" })]);
  }

  form.addEventListener("submit", () => attempt(run));
  fields.job.addEventListener("change", showFields);
  for (const name of READING) fields[name].addEventListener("change", () => attempt(readColumns));
  for (const type of ["dragover", "dragleave", "drop"]) {
    section.addEventListener(type, (event) => {
      event.preventDefault();
      section.classList.toggle("dragging", type === "dragover");
      if (type !== "drop" || !event.dataTransfer.files.length) return;
      fields.file.files = event.dataTransfer.files;
      attempt(readColumns);
    });
  }
  showFields();
  return () => fields.file.files.length && !columns.length && attempt(readColumns);
}
