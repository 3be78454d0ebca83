//! Parsers for the arguments that name something in a cluster.

use layerprint_kubernetes::api::is_object_name;

pub fn object_name(text: &str) -> Result<String, &'static str> {
    let name = is_object_name(text).then(|| text.to_owned());
    name.ok_or("a name has only lower-case letters, digits, - and .")
}

/// A report's name, also as `kubectl get -o name` prints it, with its kind in front.
pub fn report_name(text: &str) -> Result<String, &'static str> {
    match text.split_once('/') {
        Some((kind, name)) if kind == "csbom" || kind.starts_with("containersbom") => {
            object_name(name)
        }
        Some(_) => Err("give the report's name alone, and its namespace with -n"),
        None => object_name(text),
    }
}

pub fn dns_label(text: &str) -> Result<String, &'static str> {
    let is_label = is_object_name(text) && text.len() <= 63;
    let label = (is_label && !text.contains('.') && !text.ends_with('-')).then(|| text.to_owned());
    label.ok_or("expected up to 63 lower-case letters, digits and dashes")
}

pub fn namespace_pattern(text: &str) -> Result<String, &'static str> {
    dns_label(&text.replace('*', "x")).map(|_| text.to_owned())
}
