// Running a call once, for its reply, its rows, its CSV and its picture. `web/bundle.py` lists the events.

import { pictureLayout } from "../dom.js";
import { fetchEvents } from "../service.js";

function decoded(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let place = 0; place < text.length; place++) bytes[place] = text.charCodeAt(place);
  return new Blob([bytes]);
}

// `report` is told what goes on, and the share that is done if that is known.
export async function fetchBundle(call, signal, report) {
  const [bundle, pieces] = [{}, { csv: [], picture: [] }];
  const events = fetchEvents(
    { ...call, path: `playground/${call.path}` },
    `text/event-stream${pictureLayout()}`,
    signal,
  );
  for await (const [name, text] of events) {
    const data = JSON.parse(text);
    if (name === "progress") report("Fitting", data.done / data.total);
    else if (name in pieces) pieces[name].push(decoded(data));
    else bundle[name] = data;
    if (name === "result") {
      bundle.json = new Blob([text], { type: "application/json" });
      report("Drawing");
    }
  }
  signal.throwIfAborted();
  bundle.result.warnings ??= []; // simulated rows come with none
  const blob = (name, type) => (pieces[name].length ? new Blob(pieces[name], { type }) : undefined);
  return { ...bundle, csv: blob("csv", "text/csv"), picture: blob("picture", "image/png") };
}
