// Elements are only ever made here, from text and never from markup, so names in a file stay text.

export const byId = (id) => document.getElementById(id);

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value !== false) node.setAttribute(name, value);
  }
  node.append(...children.flat(Infinity));
  return node;
}

/** An attribute that is a function listens to the event of its name. */
export const html = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Each choice is a value and its label. The selection stays if it is still there. */
export function setOptions(select, choices, wanted = select.value) {
  const option = ([value, label]) =>
    html("option", { value, selected: String(value) === String(wanted) }, String(label));
  select.replaceChildren(...choices.map(option));
}
