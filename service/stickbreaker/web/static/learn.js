// The two views for learners, whose pictures follow their controls.

import { option } from "./dom.js";
import { counted } from "./format.js";
import { liveView, valueOf } from "./live.js";
import { countIn, numbersIn } from "./typed.js";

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

function learnerView(section, describe) {
  section.querySelector("[name=base]").append(...Object.keys(BASES).map((name) => option(name)));
  return liveView(section, describe);
}

export function priorView(section) {
  const refresh = learnerView(section, (fields) => {
    const [view, alpha, discount] = [fields.view.value, valueOf(fields.alpha), valueOf(fields.discount)];
    const base = BASES[fields.base.value];
    const own = {
      stick: { base, draws: 8, ...(discount > 0 && { truncation: 8000 }) },
      crp: { n: 200 },
      urn: { n: 200, base },
    }[view];
    const json = { alpha, discount, ...own, seed: countIn("seed", fields.seed.value) ?? 0 };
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
  const refresh = learnerView(section, (fields) => {
    const observations = numbersIn("observations", fields.observations.value);
    const json = { alpha: valueOf(fields.alpha), base: BASES[fields.base.value], observations };
    const description = `The posterior CDF and its band after ${counted(observations.length, "observation")}`;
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
