// The half of a view that shows an answer. Users' text only ever reaches the page as text.

import { Problem, curl } from "./service.js";

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export class Result {
  constructor(section) {
    this.form = section.querySelector("form");
    section.append(document.querySelector("#result").content.cloneNode(true));
    this.root = section.querySelector(".result");
  }

  part(selector) {
    return this.root.querySelector(selector);
  }

  picture(blob, description) {
    const image = this.part("img");
    URL.revokeObjectURL(image.src);
    Object.assign(image, { src: URL.createObjectURL(blob), alt: description, hidden: false });
    this.root.classList.remove("stale");
  }

  command(call) {
    this.part("code").textContent = curl(call);
    this.part("pre").hidden = false;
  }

  // `rows` are objects with the same keys, which head the columns.
  numbers(rows, warnings = []) {
    const line = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, String(cell))));
    const body = rows.map((row) => line("td", Object.values(row)));
    this.part(".numbers").replaceChildren(element("table", {}, line("th", Object.keys(rows[0] ?? {})), ...body));
    this.part(".warnings").replaceChildren(...warnings.map(({ message }) => element("li", {}, message)));
    this.root.classList.remove("stale");
  }

  downloads(files) {
    const place = this.part(".downloads");
    place.querySelectorAll("a").forEach((link) => URL.revokeObjectURL(link.href));
    const link = (file) =>
      element("a", { href: URL.createObjectURL(file), download: file.name }, `Download ${file.name}`);
    place.replaceChildren(...files.map(link));
  }

  // With no `share`, the bar only shows that work goes on. With no `text`, it is hidden.
  progress(text, share) {
    this.part(".progress").hidden = !text;
    this.part(".progress span").textContent = text ?? "";
    if (share === undefined) this.part("progress").removeAttribute("value");
    else this.part("progress").value = share;
  }

  clearErrors() {
    this.part(".error").textContent = "";
    this.form.querySelectorAll(".error").forEach((note) => note.remove());
    for (const field of this.form.querySelectorAll("[aria-invalid]")) {
      field.removeAttribute("aria-invalid");
      field.removeAttribute("aria-describedby");
    }
  }

  // Each fault goes beside the field that its pointer names, or above the picture if there is none.
  fail(error) {
    if (error.name === "AbortError") return;
    this.clearErrors();
    this.progress();
    this.root.classList.add("stale");
    if (error.status === 401) document.querySelector("#access").open = true;
    const general = error.status === 401 ? "This server needs its API key. Enter it above." : error.message;
    const faults = error instanceof Problem && error.errors.length ? error.errors : [{ pointer: "#", detail: general }];
    faults.forEach(({ pointer, detail }, index) => {
      const field = this.form.elements.namedItem(pointer.split("/")[1] ?? "");
      if (!(field instanceof Element) || field.closest("[hidden]")) return this.part(".error").append(`${detail} `);
      const id = `${this.form.parentElement.dataset.view.slice(1)}-error-${index}`;
      field.closest("label, fieldset").after(element("p", { className: "error", role: "alert", id }, detail));
      field.closest("details")?.setAttribute("open", "");
      field.setAttribute("aria-invalid", "true");
      field.setAttribute("aria-describedby", id);
    });
  }
}
