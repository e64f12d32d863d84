// The two views for learners, whose pictures follow their controls.

import { Result, element } from "./result.js";
import { send } from "./service.js";

const BASES = {
  normal: { type: "normal" },
  uniform: { type: "uniform", low: -3, high: 3 },
  gamma: { type: "gamma", shape: 2 },
  "two humps": {
    type: "mixture",
    components: [-2, 1.5].map((mean) => ({ weight: 1, distribution: { type: "normal", mean, std: 0.6 } })),
  },
  poisson: { type: "poisson", rate: 4 },
};

const valueOf = (slider) =>
  "logarithmic" in slider.dataset ? Number((10 ** slider.value).toPrecision(2)) : Number(slider.value);

// One request is in flight at a time, and the next takes the newest settings, so a drag never builds a queue.
function liveView(section, describe) {
  const result = new Result(section);
  const { form } = result;
  form.elements.base.append(...Object.keys(BASES).map((name) => element("option", {}, name)));
  let isBusy = false;
  let isOutdated = false;

  async function refresh() {
    for (const slider of form.querySelectorAll("[type=range]")) {
      slider.previousElementSibling.value = slider.ariaValueText = valueOf(slider);
    }
    isOutdated = true;
    if (isBusy) return;
    for (isBusy = true; isOutdated; ) {
      isOutdated = false;
      const { call, description } = describe(form.elements);
      result.command(call);
      try {
        result.picture(await (await send(call, "image/png")).blob(), description);
        result.clearErrors();
      } catch (error) {
        result.fail(error);
      }
    }
    isBusy = false;
  }

  form.addEventListener("input", refresh);
  return refresh;
}

export function priorView(section) {
  const refresh = liveView(section, (fields) => {
    const [view, alpha, discount] = [fields.view.value, valueOf(fields.alpha), valueOf(fields.discount)];
    const base = BASES[fields.base.value];
    const own = {
      stick: { base, draws: 8, ...(discount > 0 && { truncation: 8000 }) },
      crp: { n: 200 },
      urn: { n: 200, base },
    }[view];
    const json = { alpha, discount, ...own, seed: Number(fields.seed.value) };
    const description = `${fields.view.selectedOptions[0].text}, for alpha ${alpha} and discount ${discount}`;
    return { call: { path: `sample/${view}`, json }, description };
  });
  const { again, seed } = section.querySelector("form").elements;
  again.addEventListener("click", () => {
    seed.stepUp();
    refresh();
  });
  return refresh;
}

// Two bumps that none of the bases has, so that the posterior has somewhere to go.
const madeUpObservation = () => ((Math.random() < 0.3 ? 0 : 1.6) + 0.5 * (Math.random() + Math.random())).toFixed(2);

export function posteriorView(section) {
  const refresh = liveView(section, (fields) => {
    // What is not a number stays text, for the service to name.
    const words = fields.observations.value.split(/,?\s+|,$/).filter(Boolean);
    const observations = words.map((word) => (Number.isFinite(Number(word)) ? Number(word) : word));
    const json = { alpha: valueOf(fields.alpha), base: BASES[fields.base.value], observations };
    const description = `The posterior CDF and its band after ${words.length} observations`;
    return { call: { path: "posterior", json }, description };
  });
  const { add, clear, observations } = section.querySelector("form").elements;
  const write = (words) => {
    observations.value = words.join(" ").trim();
    refresh();
  };
  for (const button of add) {
    const more = () => Array.from({ length: button.value }, madeUpObservation);
    button.addEventListener("click", () => write([observations.value, ...more()]));
  }
  clear.addEventListener("click", () => write([]));
  return refresh;
}
