//! `layerprint.yaml`, whose keys are the long names of flags.
//!
//! Its settings become arguments, so that they are parsed and checked exactly as flags are.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{bail, ensure};
use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Command};
use layerprint_scanner::text;
use serde_json::{Map, Value};

/// `check` reads this file from the working folder.
const USUAL_FILE: &str = "layerprint.yaml";
const CONFIG: &str = "config";

/// Returns the file of settings for a command, if it has one.
pub fn file(command: &str, matches: &ArgMatches) -> Option<PathBuf> {
    let named = matches.try_get_one::<PathBuf>(CONFIG).ok()?.cloned();
    named.or_else(|| {
        (command == "check" && Path::new(USUAL_FILE).exists()).then(|| USUAL_FILE.into())
    })
}

/// Returns the arguments for those settings that neither a flag nor a variable overrides.
pub fn arguments(
    file: &Path,
    command: &Command,
    given: &ArgMatches,
) -> anyhow::Result<Vec<OsString>> {
    let settings: Option<Map<String, Value>> = serde_saphyr::from_str(&text::read_file(file)?)?;
    let mut arguments = Vec::new();
    for (key, value) in settings.unwrap_or_default() {
        // A kubeconfig can run programs, and this file may come from a stranger's repository.
        ensure!(key != "kubeconfig", "kubeconfig may be given only as a flag");
        let mut flags = command.get_arguments().filter(|it| it.get_id() != CONFIG);
        let Some(flag) = flags.find(|flag| flag.get_long() == Some(&key)) else {
            bail!("{key:?} is no setting; the keys are the long names of flags, such as fail-on");
        };
        let own = of_setting(flag, &key, value)?;
        if given
            .value_source(flag.get_id().as_str())
            .is_none_or(|it| it == ValueSource::DefaultValue)
        {
            arguments.extend(own.into_iter().map(OsString::from));
        }
    }
    Ok(arguments)
}

fn of_setting(flag: &Arg, key: &str, value: Value) -> anyhow::Result<Vec<String>> {
    if !flag.get_action().takes_values() {
        ensure!(value.is_boolean(), "{key} must be true or false");
        return Ok(Vec::from_iter((value == true).then(|| format!("--{key}"))));
    }
    let values = if let Value::Array(values) = value { values } else { vec![value] };
    let argument = |value| match value {
        Value::String(text) => Ok(format!("--{key}={text}")),
        Value::Number(number) => Ok(format!("--{key}={number}")),
        _ => bail!("{key} must be a text, a number, or a list of them"),
    };
    values.into_iter().map(argument).collect()
}
