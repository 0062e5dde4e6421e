//! The JSON Schemas of the wire types.

use schemars::generate::{SchemaGenerator, SchemaSettings};
use serde_json::{Value, json};

use crate::*;

/// One schema with every file and body under `$defs`, whose root is the type of that name.
/// The error lists the names that there are.
pub fn json_schema(root: &str) -> Result<Value, Vec<String>> {
    let mut generator = SchemaSettings::draft2020_12().into_generator();
    for define in [
        SchemaGenerator::subschema_for::<Jscop>,
        SchemaGenerator::subschema_for::<Verdict>,
        SchemaGenerator::subschema_for::<OptimizeRequest>,
        SchemaGenerator::subschema_for::<OptimizeReply>,
        SchemaGenerator::subschema_for::<ValidateRequest>,
        SchemaGenerator::subschema_for::<ValidateReply>,
        SchemaGenerator::subschema_for::<BatchRequest>,
        SchemaGenerator::subschema_for::<BatchReply>,
        SchemaGenerator::subschema_for::<DependencesRequest>,
        SchemaGenerator::subschema_for::<DependencesReply>,
        SchemaGenerator::subschema_for::<ScopRequest>,
        SchemaGenerator::subschema_for::<LoopsReply>,
        SchemaGenerator::subschema_for::<TreeRequest>,
        SchemaGenerator::subschema_for::<TreeReply>,
        SchemaGenerator::subschema_for::<StepsRequest>,
        SchemaGenerator::subschema_for::<StepsReply>,
        SchemaGenerator::subschema_for::<InstancesRequest>,
        SchemaGenerator::subschema_for::<InstancesReply>,
        SchemaGenerator::subschema_for::<SchedulersReply>,
        SchemaGenerator::subschema_for::<Health>,
        SchemaGenerator::subschema_for::<Problem>,
    ] {
        define(&mut generator);
    }
    let definitions = generator.take_definitions(true);
    let Some(name) = definitions.keys().find(|name| name.eq_ignore_ascii_case(root)) else {
        return Err(definitions.keys().cloned().collect());
    };
    Ok(json!({
        "$schema": generator.settings().meta_schema,
        "title": name,
        "$ref": format!("#/$defs/{name}"),
        "$defs": definitions,
    }))
}
