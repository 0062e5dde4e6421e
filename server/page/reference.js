// The OpenAPI document as a page.

import { byId, html } from "./dom.js";
import { ask } from "./service.js";

const { paths, components } = await ask("page/openapi.json");

const nameIn = (reference) => reference.split("/").pop();
const between = (parts, separator) => parts.flatMap((part, position) => (position ? [separator, part] : [part]));
const prose = (text = "") => text.split("`").map((part, position) => (position % 2 ? html("code", {}, part) : part));
const table = (rows) => html("table", {}, rows.map((cells) => html("tr", {}, cells.map((cell) => html("td", {}, cell)))));
const variantsOf = (schema) => (schema.oneOf ?? schema.anyOf)?.filter(({ type }) => type !== "null");

function typeOf(schema) {
  if (schema.$ref) return html("a", { href: `#${nameIn(schema.$ref)}` }, nameIn(schema.$ref));
  const constants = schema.enum ?? ("const" in schema && [schema.const]);
  if (constants) return between(constants.map((value) => html("code", {}, JSON.stringify(value))), " or ");
  if (variantsOf(schema)) return between(variantsOf(schema).map(typeOf), " or ");
  if (schema.items) return ["list of ", typeOf(schema.items)];
  if (typeof schema.additionalProperties === "object") return ["map to ", typeOf(schema.additionalProperties)];
  return [schema.type ?? "anything"].flat().filter((type) => type !== "null").join(" or ");
}

function definition(schema) {
  const field = ([name, own]) => [
    [html("code", {}, name), schema.required?.includes(name) ? "" : " (optional)"],
    typeOf(own),
    prose(own.description),
  ];
  const variants = variantsOf(schema);
  const variant = (own) => html("li", {}, definition(own));
  return [
    schema.description ? html("p", {}, prose(schema.description)) : [],
    schema.properties ? table(Object.entries(schema.properties).map(field)) : [],
    variants ? [html("p", {}, schema.properties ? "And one of:" : "One of:"), html("ul", {}, variants.map(variant))] : [],
    schema.properties || variants ? [] : html("p", {}, typeOf(schema)),
  ];
}

function endpoint(path, method, { summary, requestBody, responses }) {
  const [type, { schema }] = Object.entries(responses[200].content)[0];
  const request = requestBody?.content["application/json"];
  const example = request && html("pre", {}, JSON.stringify(request.example, null, 2));
  return [
    html("h3", {}, `${method.toUpperCase()} ${path}`),
    html("p", {}, `${summary}. Gives `, schema ? typeOf(schema) : html("code", {}, type), "."),
    request ? definition(components.schemas[nameIn(request.schema.$ref)]) : [],
    request ? html("details", {}, html("summary", {}, "An example"), example) : [],
  ];
}

const statuses = new Map(
  Object.values(paths)
    .flatMap(Object.values)
    .flatMap(({ responses }) => Object.entries(responses))
    .filter(([, response]) => response.$ref),
);
const failure = ([status, { $ref }]) => [status, prose(components.responses[nameIn($ref)].description)];

byId("reference").append(
  html(
    "div",
    {},
    html("h2", {}, "Endpoints"),
    Object.entries(paths).map(([path, methods]) => Object.entries(methods).map((entry) => endpoint(path, ...entry))),
    html("h2", {}, "Errors"),
    html("p", {}, "A verdict is a 200, whichever it is. An error is a ", typeOf({ $ref: "Problem" }), "."),
    table([...statuses].map(failure)),
    html("h2", {}, "Types"),
    Object.entries(components.schemas).map(([name, schema]) => [html("h3", { id: name }, name), definition(schema)]),
  ),
);
