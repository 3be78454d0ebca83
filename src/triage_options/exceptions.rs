//! Reads a file of the VulnerabilityExceptions that a cluster takes.

use std::path::Path;

use anyhow::{Context, bail, ensure};
use jiff::Timestamp;
use kube::{CustomResourceExt, ResourceExt};
use layerprint_kubernetes::api::VulnerabilityException;
use layerprint_scanner::advisory::triage::{Malformed, Statement, parse_file};
use serde_json::{Value, json};

use crate::output;

/// The file is YAML or JSON, with any number of documents, or a `List` as kubectl prints it.
pub fn read(path: &Path) -> anyhow::Result<Vec<Statement>> {
    let documents: Vec<Value> = parse_file(path, |text| {
        // A YAML error goes on to quote the file.
        let first_line = |error: serde_saphyr::Error| error.to_string().lines().take(1).collect();
        serde_saphyr::from_multiple(text).map_err(|error| Malformed(first_line(error)))
    })?;
    let definition = json!(VulnerabilityException::crd());
    let schema = &definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"];
    let objects = documents
        .iter()
        .flat_map(|it| it["items"].as_array().map_or(std::slice::from_ref(it), Vec::as_slice));
    let statements = objects.filter(|it| !it.is_null()).zip(1..).map(|(object, number)| {
        statement(object, &schema["properties"]["spec"]["properties"])
            .with_context(|| format!("could not use exception {number} of {}", path.display()))
    });
    statements.collect()
}

/// `fields` is the schema of the spec's fields, against which the API server would check it.
fn statement(object: &Value, fields: &Value) -> anyhow::Result<Statement> {
    ensure!(object["kind"] == "VulnerabilityException", "its kind is not VulnerabilityException");
    for (key, value) in object["spec"].as_object().context("it has no spec")? {
        // A misspelt `packages` would otherwise accept the vulnerability everywhere.
        let Some(field) = fields.get(key) else { bail!("spec.{key} is no field") };
        let allowed = field["enum"].as_array().filter(|all| !all.contains(value));
        ensure!(allowed.is_none(), "spec.{key} must be one of {}", field["enum"]);
    }
    let exception: VulnerabilityException = serde_json::from_value(object.clone())?;
    ensure!(!exception.spec.reason.trim().is_empty(), "it gives no reason");
    let (statement, expiry) = exception.statement()?;
    if expiry <= Timestamp::now() {
        output::warn([format!(
            "the exception {} expired on {}",
            exception.name_any(),
            expiry.strftime("%F")
        )]);
    }
    Ok(statement)
}
