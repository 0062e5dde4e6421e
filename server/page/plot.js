// Draws a plane of the iteration space.

import { svg } from "./dom.js";
import { tuple } from "./words.js";

const WIDTH = 640;
const HEIGHT = 400;
const MARGIN = { left: 52, top: 34, bottom: 8 };
const KEY_WIDTH = 150;
const MAX_CELL = 76;
const MAX_TICKS = 16;
const MAX_KEYS = 8;
const HUES = [215, 150, 285, 25, 185, 330];

const extent = (values) => [Math.min(...values), Math.max(...values)];
const hue = (position) => HUES[position % HUES.length];

/** Where instances go. One that lacks an axis stands just before that axis begins. */
class Layout {
  constructor(instances, { across, down }, statements) {
    this.axes = [across, down].map((dimension) => {
      const values = instances.map(({ coordinates }) => coordinates[dimension]);
      const known = values.filter((value) => value !== undefined).map(Number);
      const [first, last] = known.length ? extent(known) : [1, 0];
      const start = first - (known.length < values.length ? 1 : 0);
      return { dimension, first, last, start, cells: Math.max(1, last - start + 1) };
    });
    const room = [WIDTH - MARGIN.left - KEY_WIDTH, HEIGHT - MARGIN.top - MARGIN.bottom];
    this.cell = Math.min(MAX_CELL, ...this.axes.map(({ cells }, axis) => room[axis] / cells));
    this.statements = statements;
    this.radius = Math.max(1.5, Math.min(8, (this.cell * 0.2) / Math.sqrt(statements.length)));
  }

  along(axis, value) {
    const { start } = this.axes[axis];
    return [MARGIN.left, MARGIN.top][axis] + (Number(value ?? start) - start + 0.5) * this.cell;
  }

  centre({ coordinates }) {
    return this.axes.map(({ dimension }, axis) => this.along(axis, coordinates[dimension]));
  }

  /** The statements of one cell stand on its diagonal. */
  point(instance) {
    const share = (this.statements.indexOf(instance.statement) + 0.5) / this.statements.length;
    return this.centre(instance).map((value) => value + (share - 0.5) * this.cell * 0.7);
  }

  /** It bends, so that it passes the points between its ends. */
  arrow(source, sink, className, gap = this.radius + 1.5) {
    const [[x, y], [endX, endY]] = [source, sink].map((end) => this.point(end));
    const length = Math.hypot(endX - x, endY - y);
    if (length <= 2 * gap) return [];
    const [dx, dy] = [(endX - x) / length, (endY - y) / length];
    const bend = length > 1.5 * this.cell ? length * 0.2 : 0;
    const middle = [(x + endX) / 2 + dy * bend, (y + endY) / 2 - dx * bend];
    const d = `M${[x + dx * gap, y + dy * gap]} Q${middle} ${[endX - dx * gap, endY - dy * gap]}`;
    return svg("path", { d, class: className, "marker-end": "url(#head)" });
  }
}

function axes(layout, labels) {
  return layout.axes.map(({ first, last }, axis) => {
    const text = (along, away, words) =>
      svg("text", axis ? { x: away, y: along } : { x: along, y: away }, words);
    const stride = Math.max(1, Math.ceil((last - first + 1) / MAX_TICKS));
    const count = Math.floor((last - first) / stride) + 1;
    const values = Array.from({ length: count }, (_, position) => first + position * stride);
    return [
      values.map((value) => text(layout.along(axis, value), axis ? 40 : 25, String(value))),
      count ? text(layout.along(axis, (first + last) / 2), axis ? 14 : 8, labels[axis]) : [],
    ];
  });
}

function tiles(layout, instances, phase) {
  const colours = new Map();
  // Where statements differ, the cell shows the tile of the last.
  const cells = new Map();
  for (const instance of instances.filter((instance) => instance[phase].tile.length)) {
    cells.set(String(layout.centre(instance)), instance);
  }
  return [...cells.values()].map((instance) => {
    const tile = String(instance[phase].tile);
    if (!colours.has(tile)) colours.set(tile, `hsl(${200 + colours.size * 137.5} 60% 92%)`);
    const [x, y] = layout.centre(instance).map((value) => value - layout.cell / 2);
    const size = { width: layout.cell, height: layout.cell, "shape-rendering": "crispEdges" };
    return svg("rect", { x, y, ...size, class: "tile", fill: colours.get(tile) });
  });
}

function points(layout, inOrder, phase) {
  return inOrder.map((instance, turn) => {
    const [cx, cy] = layout.point(instance);
    const own = hue(layout.statements.indexOf(instance.statement));
    const lightness = 92 - (65 * turn) / Math.max(1, inOrder.length - 1);
    const colours = { fill: `hsl(${own} 65% ${lightness}%)`, stroke: `hsl(${own} 65% 35%)` };
    const title = `${instance.statement}${tuple(instance.coordinates)}, turn ${instance[phase].rank + 1}`;
    return svg("circle", { cx, cy, r: layout.radius, class: "instance", ...colours }, svg("title", {}, title));
  });
}

function witness(layout, instances) {
  const gap = layout.radius + 5;
  const marks = instances.map((instance) => {
    const [x, y] = layout.point(instance);
    const label = `${instance.statement}${tuple(instance.coordinates)}`;
    // Away from the arrow.
    const isUpper = instances.some((other) => layout.point(other)[1] > y);
    return [
      svg("circle", { cx: x, cy: y, r: gap, class: "counterexample" }),
      svg("text", { x, y: y + (gap + 10) * (isUpper ? -1 : 1), class: "counterexample" }, label),
    ];
  });
  return [instances.length === 2 ? layout.arrow(...instances, "counterexample", gap + 2) : [], marks];
}

function key(layout) {
  const line = (className) => svg("path", { d: "M0,0 h18", class: className });
  const dot = (position) => svg("circle", { cx: 9, r: 5, fill: `hsl(${hue(position)} 65% 45%)` });
  const entries = [
    ...layout.statements.slice(0, MAX_KEYS).map((name, position) => [dot(position), name]),
    [line("order"), "order, light to dark"],
    [line("dependence"), "RAW"],
    [line("dependence WAR"), "WAR, WAW"],
    [line("dependence broken"), "now backwards"],
  ];
  const x = MARGIN.left + layout.axes[0].cells * layout.cell + 14;
  const entry = ([sign, words], row) =>
    svg("g", { transform: `translate(${x} ${MARGIN.top + 10 + row * 19})` }, sign, svg("text", { x: 24 }, words));
  return svg("g", { class: "key" }, entries.map(entry));
}

/**
 * `space` is a reply of /v1/instances, and `phase` is `before` or `after`. `view` has the dimensions
 * `across` and `down`, the `slice` with a value for each other one, and what to show.
 */
export function draw(target, space, phase, view, counterexample) {
  const isInPlane = (instance) =>
    instance[phase] &&
    instance.coordinates.every(
      (value, dimension) => [view.across, view.down].includes(dimension) || String(value) === view.slice[dimension],
    );
  const shown = space.instances.filter(isInPlane).sort((a, b) => a[phase].rank - b[phase].rank);
  const blamed = (counterexample?.instances ?? []).filter(({ statement }) => Object.hasOwn(space.iterators, statement));
  const present = [...new Set([...shown, ...blamed].map(({ statement }) => statement))].sort();
  const layout = new Layout([...shown, ...blamed], view, present);

  const arrows = space.dependences.map(({ source, sink, kind }) => {
    const [from, to] = [space.instances[source], space.instances[sink]];
    if (!isInPlane(from) || !isInPlane(to)) return [];
    const isBroken = counterexample && from[phase].rank > to[phase].rank;
    return layout.arrow(from, to, `dependence ${kind}${isBroken ? " broken" : ""}`);
  });
  const head = { id: "head", viewBox: "0 0 6 6", refX: 5, refY: 3, markerWidth: 5, markerHeight: 5, orient: "auto" };
  const route = shown.map((instance) => layout.point(instance)).join(" L");
  target.setAttribute("viewBox", `0 0 ${WIDTH} ${HEIGHT}`);
  target.setAttribute("preserveAspectRatio", "xMinYMin");
  target.replaceChildren(
    svg("marker", head, svg("path", { d: "M0,0 L6,3 L0,6 z" })),
    svg("g", {}, axes(layout, view.labels), key(layout)),
    svg("g", { class: "tiles" }, view.tiles ? tiles(layout, shown, phase) : []),
    svg("g", { class: "route" }, view.order && route ? svg("path", { d: `M${route}`, class: "order" }) : []),
    svg("g", { class: "arrows" }, view.dependences ? arrows : []),
    svg("g", {}, points(layout, shown, phase), witness(layout, blamed)),
  );
}
