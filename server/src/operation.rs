//! The table of POST endpoints. The router and the OpenAPI document are both made from it.

use std::sync::LazyLock;

use axum::http::StatusCode;
use jscop_schema::{
    BatchReply, BatchRequest, DependencesReply, DependencesRequest, InstancesReply,
    InstancesRequest, LoopsReply, OptimizeReply, OptimizeRequest, ScopRequest, StepsReply,
    StepsRequest, TreeReply, TreeRequest, ValidateReply, ValidateRequest, make_whole, schema_fault,
    without_byte_order_mark,
};
use jsonschema::Validator;
use schemars::generate::{SchemaGenerator, SchemaSettings};
use schemars::{JsonSchema, Schema};
use serde_json::{Value, from_value};

use crate::job::{Job, Ticket};
use crate::numbers::generator;
use crate::problem::Refusal;

/// Far more than any request needs, and safe for everything that recurses on one.
const MAX_DEPTH: usize = 32;
/// An error quotes keys of the request, which may be of any length.
const MAX_DETAIL: usize = 500;

pub(crate) type SchemaOf = fn(&mut SchemaGenerator) -> Schema;

pub(crate) struct Operation {
    pub name: &'static str,
    pub path: &'static str,
    pub summary: &'static str,
    pub request: SchemaOf,
    pub reply: SchemaOf,
    validator: Validator,
    job: fn(Value) -> serde_json::Result<Job>,
}

pub(crate) static OPERATIONS: LazyLock<Vec<Operation>> = LazyLock::new(|| {
    vec![
        Operation::new::<OptimizeRequest, OptimizeReply>(
            ("optimize", "/v1/optimize"),
            "Reschedule a SCoP, and check the result",
            |body| from_value(body).map(Job::Optimize),
        ),
        Operation::new::<ValidateRequest, ValidateReply>(
            ("validate", "/v1/validate"),
            "Decide whether a candidate computes what its original does",
            |body| from_value(body).map(Job::Validate),
        ),
        Operation::new::<BatchRequest, BatchReply>(
            ("validateBatch", "/v1/validate/batch"),
            "Judge many candidates for one original",
            |body| from_value(body).map(Job::ValidateBatch),
        ),
        Operation::new::<DependencesRequest, DependencesReply>(
            ("dependences", "/v1/dependences"),
            "Find a SCoP's dependences, and which of its loops are parallel",
            |body| from_value(body).map(Job::Dependences),
        ),
        Operation::new::<ScopRequest, LoopsReply>(
            ("loops", "/v1/loops"),
            "Print a SCoP's loops as C",
            |body| from_value(body).map(Job::Loops),
        ),
        Operation::new::<TreeRequest, TreeReply>(
            ("tree", "/v1/tree"),
            "List a SCoP's loops under the names that a script has for them",
            |body| from_value(body).map(Job::Tree),
        ),
        Operation::new::<StepsRequest, StepsReply>(
            ("steps", "/v1/steps"),
            "List the steps that apply to a loop, each with its verdict",
            |body| from_value(body).map(Job::Steps),
        ),
        Operation::new::<InstancesRequest, InstancesReply>(
            ("instances", "/v1/instances"),
            "List some instances with their dependences, and their order before and after",
            |body| from_value(body).map(Job::Instances),
        ),
    ]
});

impl Operation {
    fn new<Request: JsonSchema, Reply: JsonSchema>(
        (name, path): (&'static str, &'static str),
        summary: &'static str,
        job: fn(Value) -> serde_json::Result<Job>,
    ) -> Self {
        let schema = generator(SchemaSettings::draft2020_12()).into_root_schema_for::<Request>();
        let validator =
            jsonschema::validator_for(schema.as_value()).expect("derived schemas are valid");
        let (request, reply) =
            (SchemaGenerator::subschema_for::<Request>, SchemaGenerator::subschema_for::<Reply>);
        Self { name, path, summary, request, reply, validator, job }
    }

    /// Accepts only what the published schema does, which is less than serde would.
    pub fn read(&self, body: &[u8]) -> Result<Ticket, Refusal> {
        let read = || {
            let mut document: Value = serde_json::from_slice(without_byte_order_mark(body))
                .map_err(|error| format!("the body is not JSON: {error}"))?;
            if depth(&document) > MAX_DEPTH {
                return Err(format!("the body nests deeper than the limit of {MAX_DEPTH}"));
            }
            make_whole(&mut document);
            self.validator.validate(&document).map_err(|error| schema_fault(&error).to_string())?;
            (self.job)(document).and_then(Job::into_ticket).map_err(|error| error.to_string())
        };
        read().map_err(|detail| {
            Refusal::new(StatusCode::BAD_REQUEST, &detail[..detail.floor_char_boundary(MAX_DETAIL)])
        })
    }
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(members) => 1 + members.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}
