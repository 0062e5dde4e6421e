//! The OpenAPI document, made from the wire types and the table of operations.

use jscop_schema::{Health, Problem, SchedulersReply};
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

use crate::guard::HEALTH_PATH;
use crate::operation::OPERATIONS;
use crate::routes::{JSON, METRICS_PATH, OPENAPI_PATH, SCHEDULERS_PATH, YAML};
use crate::{VERSION, metrics, numbers, problem};

/// Status, name and meaning.
type Failure = (u16, &'static str, &'static str);

const OF_ANY_REQUEST: [Failure; 2] = [
    (401, "Unauthorized", "The server has a token, and the request does not bear it."),
    (403, "Forbidden", "The request comes from a page of another origin."),
];

const OF_OPERATIONS: [Failure; 6] = [
    (400, "Malformed", "The body is not JSON, or does not fit the schema."),
    (408, "TooSlow", "The body did not arrive in time."),
    (413, "TooLarge", "The body is over the size limit."),
    (
        422,
        "Unprocessable",
        "The isl text, the SCoP, a script or a scheduler's name makes no sense. An operation that gives no \
         verdict also answers this when it runs out of budget.",
    ),
    (429, "QueueFull", "The queue is full. Try again after `Retry-After` seconds."),
    (503, "Unavailable", "No worker could answer. Try again after `Retry-After` seconds."),
];

fn content(media_type: &str, schema: impl Into<Value>) -> Value {
    json!({ media_type: { "schema": schema.into() } })
}

fn describe(name: &str, summary: &str, reply: Value, failures: &[Failure]) -> Value {
    let mut responses = json!({ "200": { "description": "The answer.", "content": reply } });
    for (status, name, _) in OF_ANY_REQUEST.iter().chain(failures) {
        responses[status.to_string()] = json!({ "$ref": format!("#/components/responses/{name}") });
    }
    responses.sort_all_objects();
    json!({ "operationId": name, "summary": summary, "responses": responses })
}

/// A loop that carries a dependence, and the same loop run backwards.
fn example(operation: &str) -> Value {
    let scop = |time: &str| {
        let access =
            |kind, cell| json!({ "kind": kind, "relation": format!("{{ S[i] -> {cell} }}") });
        json!({
            "context": "[n] -> { : }",
            "statements": [{
                "name": "S",
                "domain": "[n] -> { S[i] : 0 <= i < n }",
                "schedule": format!("{{ S[i] -> [{time}] }}"),
                "accesses": [access("read", "A[i]"), access("write", "A[i + 1]")],
            }],
        })
    };
    match operation {
        "validate" => json!({ "original": scop("i"), "candidate": scop("-i") }),
        "validateBatch" => json!({ "original": scop("i"), "candidates": [scop("-i")] }),
        "steps" => json!({ "jscop": scop("i"), "loop": "S.0" }),
        _ => json!({ "jscop": scop("i") }),
    }
}

pub(crate) fn document() -> Value {
    let settings = SchemaSettings::draft2020_12()
        .with(|settings| settings.definitions_path = "/components/schemas".into());
    let mut generator = numbers::generator(settings);
    let mut paths = Map::new();
    for operation in OPERATIONS.iter() {
        let mut request = content(JSON, (operation.request)(&mut generator));
        request[JSON]["example"] = example(operation.name);
        let reply = content(JSON, (operation.reply)(&mut generator));
        let mut post = describe(operation.name, operation.summary, reply, &OF_OPERATIONS);
        post["requestBody"] = json!({ "required": true, "content": request });
        paths.insert(operation.path.into(), json!({ "post": post }));
    }
    let schedulers = content(JSON, generator.subschema_for::<SchedulersReply>());
    let health = content(JSON, generator.subschema_for::<Health>());
    for (path, name, summary, reply) in [
        (SCHEDULERS_PATH, "schedulers", "List the schedulers that a request can name", schedulers),
        (HEALTH_PATH, "health", "Say that the server is up; needs no token", health),
        (METRICS_PATH, "metrics", "Prometheus metrics", json!({ metrics::MEDIA_TYPE: {} })),
        (OPENAPI_PATH, "openapi", "This document", json!({ YAML: {} })),
    ] {
        paths.insert(path.into(), json!({ "get": describe(name, summary, reply, &[]) }));
    }
    let problem = content(problem::MEDIA_TYPE, generator.subschema_for::<Problem>());
    let response = |(_, name, meaning): &Failure| {
        (name.to_string(), json!({ "description": meaning, "content": problem }))
    };
    let responses: Map<_, _> = OF_ANY_REQUEST.iter().chain(&OF_OPERATIONS).map(response).collect();
    json!({
        "openapi": "3.1.0",
        "info": { "title": "polly-jscop", "version": VERSION },
        "security": [{}, { "token": [] }],
        "paths": paths,
        "components": {
            "securitySchemes": { "token": { "type": "http", "scheme": "bearer" } },
            "responses": responses,
            "schemas": generator.take_definitions(true),
        },
    })
}

/// The text of `openapi.yaml`.
pub fn openapi() -> String {
    let yaml = serde_norway::to_string(&document()).expect("JSON is a subset of YAML");
    // A reader of YAML 1.1, such as Python's, takes a bare `=` for a tag.
    let yaml = yaml.replace("- =\n", "- '='\n");
    format!("# Generated by `polly-jscop serve --print-openapi`. Do not edit.\n{yaml}")
}
