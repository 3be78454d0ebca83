//! Finds the project that owns a top-level module. `scripts/python_names.py` makes the table.

use std::io::Read;
use std::sync::LazyLock;

use flate2::read::GzDecoder;
use sha2::{Digest, Sha256};

const FILTER_BYTES: usize = 5 << 18;

/// The table is a Bloom filter, and then a sorted line for each exception. The filter has each
/// project's name as its module spells it, or with ` -` if it has no such module. It also has the
/// name with ` M` if the project is mature.
static TABLE: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let (packed, mut table) = (include_bytes!("../../../models/python-names.gz"), Vec::new());
    GzDecoder::new(&packed[..]).read_to_end(&mut table).expect("a test reads the table");
    table
});

/// How sure it is that a module of some name is the project's.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Confidence {
    /// No public project has the module, so it is named after itself.
    Unknown,
    /// Some projects have the module, but nothing shows that this copy is one of theirs.
    Ambiguous,
    /// Several projects have the module, and one of them stands out.
    Guess,
    Known,
    /// The project has made releases after 1.0, unlike most that have an everyday name.
    Mature,
    /// A Linux distribution packages the project too.
    WellKnown,
}

/// The project that a module most likely belongs to.
#[derive(Debug, PartialEq, Eq)]
pub struct ModuleOwner {
    pub project: String,
    pub confidence: Confidence,
    /// These projects ship the module along with their own. Spaces separate them.
    pub hosts: &'static str,
    /// An ambiguous module may belong to these other projects. Commas separate them.
    pub alternatives: &'static str,
}

impl ModuleOwner {
    /// Returns whether a public project is known to have the module.
    pub fn is_public(&self) -> bool {
        self.confidence > Confidence::Unknown
    }
}

/// Returns `None` for the standard library, and for generic names such as `tests`. A member of a
/// namespace is given as `google.cloud.storage`.
pub fn owner_of(module: &str) -> Option<ModuleOwner> {
    // Imports tell capitals apart: `MaterialX` and `materialx` are different projects' modules.
    let spelling = module.replace(['_', '.'], "-");
    let Some(exception) = exception(&spelling) else {
        return owner_by_own_name(&spelling, module.contains('.'));
    };
    let (confidence, names) = exception.split_at_checked(1)?;
    let confidence = match confidence {
        "W" => Confidence::WellKnown,
        "M" => Confidence::Mature,
        "K" => Confidence::Known,
        "G" => Confidence::Guess,
        "A" => Confidence::Ambiguous,
        _ => return None,
    };
    let (projects, hosts) = names.split_once(' ').unwrap_or((names, ""));
    let (project, alternatives) = projects.split_once(',').unwrap_or((projects, ""));
    Some(ModuleOwner { project: project.to_owned(), confidence, hosts, alternatives })
}

/// Takes the module's name for the project's. Only top-level modules were learned, so for a member
/// of a namespace it is enough that a project has its name.
fn owner_by_own_name(spelling: &str, is_member: bool) -> Option<ModuleOwner> {
    let name = spelling.to_lowercase();
    let project = if is_member {
        let exists = |it: &String| is_in_filter(it) || is_in_filter(&format!("{it} -"));
        [name.clone(), name.replace('-', "")].into_iter().find(exists)
    } else {
        is_in_filter(spelling).then(|| name.clone())
    };
    let (project, confidence) = match project {
        Some(name) if is_in_filter(&format!("{name} M")) => (name, Confidence::Mature),
        Some(name) => (name, Confidence::Known),
        None if exception(&name) == Some("-") => return None,
        None => (name, Confidence::Unknown),
    };
    Some(ModuleOwner { project, confidence, hosts: "", alternatives: "" })
}

fn is_in_filter(key: &str) -> bool {
    Sha256::digest(key).as_chunks().0.iter().all(|&probe| {
        let bit = u32::from_le_bytes(probe) as usize % (8 * FILTER_BYTES);
        TABLE[bit / 8] >> (bit % 8) & 1 == 1
    })
}

/// Looks up the module's exception by a binary search over the table's lines.
fn exception(module: &str) -> Option<&'static str> {
    let mut lines = &TABLE[FILTER_BYTES..];
    while !lines.is_empty() {
        let start = memchr::memrchr(b'\n', &lines[..lines.len() / 2]).map_or(0, |end| end + 1);
        let end = start + memchr::memchr(b'\n', &lines[start..])?;
        let (key, value) = str::from_utf8(&lines[start..end]).ok()?.split_once(' ')?;
        match module.cmp(key) {
            std::cmp::Ordering::Less => lines = &lines[..start],
            std::cmp::Ordering::Equal => return Some(value),
            std::cmp::Ordering::Greater => lines = &lines[end + 1..],
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::{Confidence, ModuleOwner, owner_of};

    #[test]
    fn modules_are_named_by_the_rule_or_by_an_exception() {
        for (module, project) in [
            ("flask", "flask"),
            ("dns", "dnspython"),
            ("bs4", "beautifulsoup4"),
            ("PIL", "pillow"),
            ("sklearn", "scikit-learn"),
            ("google.protobuf", "protobuf"),
            ("google.cloud.storage", "google-cloud-storage"),
        ] {
            let ModuleOwner { project: name, confidence: trust, .. } = owner_of(module).unwrap();
            assert!(name == project && trust > Confidence::Unknown, "{module}: {name}, {trust:?}");
        }
        assert_eq!(owner_of("acme_billing_x").unwrap().confidence, Confidence::Unknown);
        assert!(owner_of("bson").unwrap().hosts.contains("pymongo"));
        assert_eq!(["tests", "utils", "json"].map(owner_of), [None, None, None]);
    }
}
