// The two plots, and the controls that choose their plane.

import { byId, html, setOptions } from "./dom.js";
import { draw } from "./plot.js";
import { assignments } from "./words.js";

let shown = null;
let plane = null;

export function forgetPlane() {
  plane = null;
}

/** `space` is a reply of /v1/instances, or null for empty plots. */
export function showSpace(space, counterexample) {
  shown = space && { space, counterexample };
  redraw();
}

/** Through the counterexample, with the dimensions in which its instances differ as the axes. */
function planeThrough(dimensions, [first, second = first]) {
  const differs = (dimension) => first?.coordinates[dimension] !== second?.coordinates[dimension];
  const [down = 1, across = 0] = [...dimensions.filter(differs), ...dimensions.filter((at) => !differs(at))]
    .slice(0, 2)
    .sort((a, b) => a - b);
  const slice = dimensions.map((at) => String(first?.coordinates[at] ?? second?.coordinates[at]));
  return dimensions.length > 1 ? { across, down, slice } : { across: 0, down: 1, slice };
}

export function redraw() {
  if (!shown) return ["plot-before", "plot-after", "axes", "caption"].forEach((id) => byId(id).replaceChildren());
  const { space, counterexample } = shown;
  const iterators = Object.values(space.iterators);
  const names = iterators.reduce((longest, own) => (own.length > longest.length ? own : longest), []);
  const dimensions = [...names.keys()];
  plane ??= planeThrough(dimensions, []);
  const own = counterexample ? (shown.plane ??= planeThrough(dimensions, counterexample.instances)) : plane;

  const control = (label, choices, value, set) => {
    const select = html("select", { change: () => (set(select.value), redraw()) });
    setOptions(select, choices, value);
    return html("label", {}, `${label} `, select);
  };
  const axis = (which, other) =>
    control(which === "across" ? "Across" : "Down", [...names.entries()], own[which], (value) => {
      if (own[other] === Number(value)) own[other] = own[which];
      own[which] = Number(value);
    });
  const slices = dimensions.filter((at) => at !== own.across && at !== own.down).map((at) => {
    const all = space.instances.map(({ coordinates }) => coordinates[at]).filter((value) => value !== undefined);
    const values = [...new Set(all.map(String))].sort((a, b) => a - b);
    if (!values.includes(own.slice[at])) own.slice[at] = values[0];
    const choices = values.map((value) => [value, value]);
    return control(`${names[at]} =`, choices, own.slice[at], (value) => (own.slice[at] = value));
  });
  const axes = names.length > 1 ? [axis("across", "down"), axis("down", "across")] : [];
  byId("axes").replaceChildren(...axes, ...slices);
  const remarks = [assignments(space.parameters), space.complete ? "" : "some dependences are left out"];
  byId("caption").textContent = remarks.filter(Boolean).join("; ");

  const view = { ...own, labels: [names[own.across] ?? "", names[own.down] ?? ""] };
  for (const layer of ["dependences", "order", "tiles"]) view[layer] = byId(`show-${layer}`).checked;
  for (const phase of ["before", "after"]) draw(byId(`plot-${phase}`), space, phase, view, counterexample);
}
