// Replies as text.

export const tuple = (values) => `[${values.join(", ")}]`;

export const assignments = (values) =>
  Object.entries(values)
    .map(([name, value]) => `${name} = ${value}`)
    .join(", ");

export function verdictText({ verdict, step, counterexample, reason, notes = [], stderr }) {
  const blamed = step ? `step ${step.number}, \`${step.text}\`: ` : "";
  const cause = counterexample?.message ?? reason;
  const lines = [`${blamed}${verdict}${cause ? `: ${cause}` : ""}`];
  const { parameters = {}, cell, kind, instances = [] } = counterexample ?? {};
  if (Object.keys(parameters).length) lines.push(`with ${assignments(parameters)}`);
  if (cell) {
    const subscripts = cell.subscripts.map((subscript) => `[${subscript}]`).join("");
    lines.push(`${kind ?? ""} on ${cell.variable ?? cell.array}${subscripts}`.trim());
  }
  for (const { statement, coordinates, oldTime, newTime } of instances) {
    const times = [oldTime && `ran at ${tuple(oldTime)}`, newTime && `now runs at ${tuple(newTime)}`];
    lines.push(`${statement}${tuple(coordinates)} ${times.filter(Boolean).join(", and ")}`);
  }
  return [...lines, ...notes, ...(stderr ? [stderr] : [])].join("\n  ");
}

/** For an order that is not legal, and so has no code. */
export function outline(nodes, indent = "") {
  const line = ({ kind, name, counter, mark }) =>
    ({
      loop: `for ${counter}  // ${name}${mark ? `, ${mark}` : ""}`,
      private: `private ${name}`,
      statement: name,
    })[kind];
  return nodes.map((node) => `${indent}${line(node)}\n${outline(node.body, `${indent}  `)}`).join("");
}
