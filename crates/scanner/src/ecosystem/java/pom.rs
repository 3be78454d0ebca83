//! Parses the coordinates, properties and licences in a `pom.xml`.

use std::collections::HashMap;

use quick_xml::Reader;
use quick_xml::escape::resolve_predefined_entity;
use quick_xml::events::Event;

use crate::declared::limits;

/// `project/licenses/license/name` is the deepest element that is read.
const MAX_DEPTH: usize = 4;
/// Properties may refer to each other, even in a circle.
const MAX_SUBSTITUTIONS: usize = 16;
const MAX_VALUES: usize = 10_000;

#[derive(Default)]
pub struct Pom {
    /// The key is the name used in `${...}`: `project.version`, or a property's name.
    values: HashMap<String, String>,
    pub licenses: Vec<String>,
}

impl Pom {
    /// Parses up to the first error, and keeps what came before it.
    pub fn parse(xml: &str) -> Self {
        let (mut pom, mut reader) = (Self::default(), Reader::from_str(xml));
        let (mut path, mut text) = (Vec::new(), String::new());
        while pom.values.len() + pom.licenses.len() < MAX_VALUES {
            match reader.read_event() {
                Ok(Event::Start(tag)) if path.len() >= MAX_DEPTH => {
                    if reader.read_to_end(tag.name()).is_err() {
                        break;
                    }
                }
                Ok(Event::Start(tag)) => {
                    path.push(tag.local_name().as_ref().to_owned());
                    text.clear();
                }
                Ok(Event::Text(part)) => text.push_str(&part),
                Ok(Event::CData(part)) => text.push_str(&part),
                Ok(Event::GeneralRef(name)) => match name.resolve_char_ref() {
                    Ok(Some(character)) => text.push(character),
                    _ => text.extend(resolve_predefined_entity(&name)),
                },
                Ok(Event::End(_)) => {
                    pom.keep(&path, text.trim());
                    path.pop();
                    text.clear();
                }
                Ok(Event::Eof) | Err(_) => break,
                Ok(_) => {}
            }
        }
        pom
    }

    fn keep(&mut self, path: &[String], text: &str) {
        if text.is_empty() || text.len() > limits::MAX_FIELD_BYTES {
            return;
        }
        let key = match path.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            ["project", "licenses", "license", "name"] => return self.licenses.push(text.into()),
            ["project", "properties", name] => name.to_owned(),
            ["project", _] | ["project", "parent" | "organization", _] => path.join("."),
            _ => return,
        };
        self.values.insert(key, text.to_owned());
    }

    /// Returns an element of the project, such as `organization.name`, with its variables resolved.
    pub fn get(&self, element: &str) -> Option<String> {
        self.resolve(self.element(element)?)
    }

    pub fn has(&self, element: &str) -> bool {
        self.element(element).is_some()
    }

    /// A project without a group or a version has its parent's.
    fn element(&self, name: &str) -> Option<&String> {
        let own = self.values.get(&format!("project.{name}"));
        let is_inherited = matches!(name, "groupId" | "version");
        own.or_else(|| self.values.get(&format!("project.parent.{name}")).filter(|_| is_inherited))
    }

    /// Replaces every `${...}` in `text`. Returns `None` if one is not defined in this file.
    pub fn resolve(&self, text: &str) -> Option<String> {
        let mut text = text.to_owned();
        for _ in 0..MAX_SUBSTITUTIONS {
            let Some((before, rest)) = text.split_once("${") else { return Some(text) };
            let (name, after) = rest.split_once('}')?;
            let element = name.trim_start_matches("project.").trim_start_matches("pom.");
            let value = self.values.get(name).or_else(|| self.element(element))?;
            text = format!("{before}{value}{after}");
        }
        None
    }
}
