//! What either standard says of one thing, in the same words.

#[derive(Debug, Default)]
pub struct Component {
    /// The id by which the document refers to it.
    pub reference: String,
    pub role: Role,
    pub name: String,
    pub version: Option<String>,
    pub description: Option<String>,
    pub purl: Option<String>,
    pub location: Option<String>,
    pub licenses: Vec<String>,
    pub supplier: Option<String>,
    pub cpe: Option<String>,
    pub checksum: Option<String>,
    /// What each tool adds under names of its own.
    pub properties: Vec<(String, String)>,
    /// The reference of the component that contains it.
    pub holder: Option<String>,
    pub requires: Vec<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Role {
    /// What the document is about.
    Subject,
    Distribution,
    #[default]
    Package,
    /// A file, or a node that only groups others.
    Other,
}

impl Role {
    /// `kind` is a CycloneDX type or an SPDX purpose.
    pub fn of(kind: &str, has_identity: bool) -> Self {
        match kind.to_lowercase().replace('_', "-").as_str() {
            "operating-system" => Self::Distribution,
            "container" => Self::Other,
            "" | "library" | "framework" => Self::Package,
            _ if has_identity => Self::Package,
            _ => Self::Other,
        }
    }
}

impl Component {
    pub fn all<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        let named = self.properties.iter().filter(move |(own, _)| own.eq_ignore_ascii_case(name));
        named.map(|(_, value)| value.as_str())
    }

    /// The value of the first of these properties that it has.
    pub fn get(&self, names: &[&str]) -> Option<String> {
        names.iter().find_map(|name| self.all(name).next()).map(str::to_owned)
    }

    pub fn list(&self, name: &str) -> Vec<String> {
        self.all(name).map(str::to_owned).collect()
    }

    pub fn is(&self, name: &str) -> bool {
        self.all(name).any(|value| value == "true")
    }

    pub fn number(&self, name: &str) -> Option<u32> {
        self.all(name).next()?.parse().ok()
    }
}

/// Each tool has its own word for a value that it does not know.
pub fn known(text: Option<String>) -> Option<String> {
    text.filter(|text| !matches!(text.trim(), "" | "NOASSERTION" | "NONE" | "UNKNOWN"))
}

/// As `Package::checksum` has it.
pub fn checksum(algorithm: &str, digits: &str) -> String {
    format!("{}:{digits}", algorithm.replace('-', "").to_lowercase())
}
