// Shows the view that the address names. Setting a view up returns the function that brings it up to date.

import { fileView } from "./file/view.js";
import { posteriorView, priorView } from "./learn.js";

const section = (hash) => document.querySelector(`[data-view="${hash}"]`);
const views = new Map(
  Object.entries({ "#prior": priorView, "#posterior": posteriorView, "#file": fileView }).map(([hash, setUp]) => [
    hash,
    setUp(section(hash)),
  ]),
);

function show() {
  const current = views.has(location.hash) ? location.hash : "#prior";
  for (const hash of views.keys()) {
    section(hash).hidden = hash !== current;
    document.querySelector(`nav [href="${hash}"]`).ariaCurrent = hash === current ? "page" : null;
  }
  views.get(current)();
}

addEventListener("hashchange", show);
addEventListener("pageshow", (event) => event.persisted && show());
addEventListener("submit", (event) => event.preventDefault());
document.querySelector("#key").addEventListener("change", show);
show();
