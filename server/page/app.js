// The page at `/`: one SCoP, and what a script or a scheduler makes of it.

import { byId, html, setOptions } from "./dom.js";
import { ask, latestOnly } from "./service.js";
import { forgetPlane, redraw, showSpace } from "./view.js";
import { outline, verdictText } from "./words.js";

const FIRST_EXAMPLE = { name: "recurrence", script: "skew S0.0 S0.1\ntile S0.0 4 4" };
const MAX_SCHEDULERS = 8;
const TYPING_PAUSE_MS = 80;

const examples = await ask("page/examples.json");
let jscop = null;
/** The scheduler whose answer is shown in place of the script's. */
let scheduler = null;
let result = null;

function report(kind, text) {
  Object.assign(byId("verdict"), { className: kind, textContent: text });
}

function setResult(file) {
  result = file;
  byId("download").disabled = !file;
}

const fail = (error) => report("error", error.message);
const code = (file) => ask("v1/loops", { jscop: file }).then(({ code }) => code, (error) => error.message);
const loopsOf = (nodes) => nodes.flatMap((node) => [...(node.kind === "loop" ? [node] : []), ...loopsOf(node.body)]);

/** A counterexample is drawn at its own parameters, and around its instances. */
function corner(counterexample) {
  const size = Math.min(64, Math.max(2, Math.round(byId("size").value) || 8));
  if (!counterexample) return { size };
  const from = [];
  for (const { coordinates } of counterexample.instances) {
    coordinates.forEach((value, at) => (from[at] = Math.min(from[at] ?? Infinity, value - (size >> 2))));
  }
  return { size, from, parameters: counterexample.parameters };
}

const update = latestOnly(async (isStale) => {
  if (!jscop) return;
  const script = scheduler ? "" : byId("script").value;
  const request = scheduler ? { jscop, scheduler, options: { force: true } } : { jscop, script };
  try {
    const reply = await ask("v1/optimize", request);
    const order = scheduler && reply.jscop ? { candidate: reply.jscop } : { script };
    const [after, tree, space] = await Promise.all([
      reply.jscop && code(reply.jscop),
      ask("v1/tree", { jscop, script }).catch(() => ({ body: [] })),
      ask("v1/instances", { jscop, ...order, ...corner(reply.counterexample) }).catch((error) => error),
    ]);
    if (isStale()) return;
    byId("after-heading").textContent = scheduler ? `After ${scheduler}` : "After";
    byId("after").textContent = after ?? (scheduler ? "" : outline(tree.body));
    showSpace(space instanceof Error ? null : space, reply.counterexample);
    if (space instanceof Error) byId("caption").textContent = `No plot: ${space.message}`;
    setOptions(byId("loop"), loopsOf(tree.body).map(({ name, counter }) => [name, `${name} (${counter})`]));
    setResult(reply.jscop);
    report(reply.verdict, verdictText(reply));
    listSteps();
  } catch (error) {
    if (isStale()) return;
    setResult(null);
    fail(error);
  }
});

const listSteps = latestOnly(async (isStale) => {
  const [script, loop] = [byId("script").value, byId("loop").value];
  const none = { steps: [] };
  const { steps } = loop && !scheduler ? await ask("v1/steps", { jscop, script, loop }).catch(() => none) : none;
  const button = ({ step, usage, verdict }) => {
    const click = () => setScript([script.trimEnd(), step].filter(Boolean).join("\n"));
    return html("button", { class: verdict, title: `${usage}: ${verdict}`, click }, step);
  };
  if (!isStale()) byId("steps").replaceChildren(...steps.map(button));
});

function setScript(text) {
  byId("script").value = text;
  scheduler = null;
  update();
}

/** With no file, the page is only cleared. */
async function open(file, script = "") {
  jscop = file;
  forgetPlane();
  showSpace(null);
  setResult(null);
  for (const id of ["before", "after", "steps", "loop", "verdict"]) byId(id).replaceChildren();
  byId("outcomes").hidden = true;
  setScript(script);
  const before = file ? await code(file) : "";
  if (jscop === file) byId("before").textContent = before;
}

async function openFile(file) {
  if (!file) return;
  byId("example").selectedIndex = -1;
  try {
    const parsed = JSON.parse(await file.text());
    if (!Array.isArray(parsed?.statements)) throw new Error("it has no list of `statements`");
    await open(parsed);
  } catch (error) {
    await open(null);
    report("error", `${file.name} is not a JSCoP file: ${error.message}`);
  }
}

async function listSchedulers() {
  const { schedulers } = await ask("v1/schedulers");
  const box = ({ name, description }, position) => {
    const input = html("input", { type: "checkbox", value: name, checked: position < MAX_SCHEDULERS });
    return html("label", { title: description }, input, ` ${name}`);
  };
  byId("schedulers").replaceChildren(...schedulers.map(box));
}

async function compare() {
  const [file, table] = [jscop, byId("outcomes")];
  const names = [...byId("schedulers").querySelectorAll(":checked")].map((input) => input.value);
  if (!file || !names.length) return;
  const { outcomes } = await ask("v1/optimize", { jscop, scheduler: names, options: { force: true } });
  const row = (outcome) => {
    const { verdict, cost, notes, reason, counterexample, milliseconds } = outcome;
    const click = () => ((scheduler = outcome.scheduler), update());
    const cells = [
      outcome.scheduler,
      html("span", { class: verdict }, verdict),
      cost?.toExponential(2) ?? "",
      `${milliseconds.schedule.toFixed(1)} ms`,
      counterexample?.message ?? reason ?? notes.join("\n"),
      html("button", { click }, "Show"),
    ];
    return html("tr", {}, cells.map((cell) => html("td", {}, cell)));
  };
  table.tBodies[0].replaceChildren(...outcomes.map(row));
  table.hidden = jscop !== file;
}

function download() {
  const href = URL.createObjectURL(new Blob([`${JSON.stringify(result, null, 2)}\n`], { type: "application/json" }));
  html("a", { href, download: `${(result.name || "result").replace(/[^\w.-]/g, "_")}.jscop` }).click();
  URL.revokeObjectURL(href);
}

let typing;
const listen = (id, event, handler) => byId(id).addEventListener(event, handler);
listen("script", "input", () => {
  scheduler = null;
  setResult(null);
  clearTimeout(typing);
  typing = setTimeout(update, TYPING_PAUSE_MS);
});
listen("example", "change", () => open(examples[byId("example").value]));
listen("file", "change", ({ target }) => openFile(target.files[0]));
listen("token", "change", () => listSchedulers().then(() => open(jscop, byId("script").value), fail));
listen("loop", "change", () => listSteps());
listen("size", "change", () => update());
listen("compare", "click", () => compare().catch(fail));
listen("download", "click", download);
for (const layer of ["dependences", "order", "tiles"]) listen(`show-${layer}`, "change", redraw);
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dropping", type === "dragover");
    if (type === "drop") openFile(event.dataTransfer.files[0]);
  });
}

setOptions(byId("example"), Object.keys(examples).map((name) => [name, name]), FIRST_EXAMPLE.name);
open(examples[FIRST_EXAMPLE.name], FIRST_EXAMPLE.script);
listSchedulers().catch(fail);
