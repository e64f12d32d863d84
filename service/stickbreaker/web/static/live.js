// A picture that follows its controls. It is marked as stale whenever it shows other settings than they do.

import { curl } from "./curl.js";
import { PHONE, copyOf, pictureLayout, showPicture } from "./dom.js";
import { clearFaults, showFaults } from "./faults.js";
import { fetchBlob } from "./service.js";

const PATIENCE_MS = 1500;

export const valueOf = (slider) =>
  "logarithmic" in slider.dataset ? Number((10 ** slider.value).toPrecision(2)) : Number(slider.value);

// The page keeps the settings in the tab's history itself, since a browser would restore them with no event.
function remember(form, view) {
  const fields = [...form.querySelectorAll("input, select, textarea")];
  for (const field of fields) field.value = history.state?.[view]?.[field.name] ?? field.value;
  document.querySelector("nav").addEventListener("click", () => {
    const settings = Object.fromEntries(fields.map(({ name, value }) => [name, value]));
    history.replaceState({ ...history.state, [view]: settings }, "");
  });
}

// `describe` turns the form's fields into a call and the picture's description.
export function liveView(section, describe) {
  section.append(copyOf("#live"));
  const [form, result, image, note, code] = ["form", ".result", "img", ".note", "code"].map((part) =>
    section.querySelector(part),
  );
  let wanted; // the newest settings, or undefined if they cannot be read
  let flight; // one at a time, so that a drag never builds a queue
  let timer;

  function markStale(words) {
    result.classList.add("stale");
    Object.assign(note, { textContent: words, hidden: !words });
  }

  function fail(error) {
    showFaults(section, error);
    markStale(image.hidden ? "" : "This picture is of earlier settings.");
  }

  async function draw() {
    const { call, description, accept } = wanted;
    const own = (flight = { asked: wanted, stop: new AbortController() });
    clearTimeout(timer);
    timer = setTimeout(loseFaith, PATIENCE_MS);
    try {
      const picture = await fetchBlob(call, accept, own.stop.signal);
      if (wanted) showPicture(image, picture, description);
      if (own.asked === wanted) {
        result.classList.remove("stale");
        note.hidden = true;
      }
    } catch (error) {
      if (own.asked === wanted) fail(error);
    }
    clearTimeout(timer);
    flight = undefined;
    if (wanted && wanted !== own.asked) draw();
  }

  // A slow request is waited for only while it is still the one that is wanted.
  function loseFaith() {
    flight.isSlow = true;
    if (wanted) markStale("Waiting for the server…");
    if (flight.asked !== wanted) flight.stop.abort();
  }

  function refresh() {
    for (const slider of form.querySelectorAll("[type=range]")) {
      slider.previousElementSibling.value = slider.ariaValueText = valueOf(slider);
    }
    clearFaults(section);
    markStale(flight?.isSlow ? "Waiting for the server…" : "");
    try {
      wanted = { ...describe(form.elements), accept: `image/png${pictureLayout()}` };
    } catch (error) {
      wanted = undefined;
      fail(error);
    }
    code.parentElement.hidden = !wanted;
    if (wanted) code.textContent = curl(wanted.call, wanted.accept, "picture.png");
    if (flight?.isSlow) flight.stop.abort();
    else if (wanted && !flight) draw();
  }

  remember(form, section.dataset.view);
  form.addEventListener("input", refresh);
  PHONE.addEventListener("change", () => section.hidden || refresh());
  return refresh;
}
