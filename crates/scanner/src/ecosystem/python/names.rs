//! Which project a top-level module belongs to. `scripts/python_names.py` learns the table.

use std::io::Read;
use std::sync::LazyLock;

use flate2::read::GzDecoder;
use sha2::{Digest, Sha256};

const FILTER_BYTES: usize = 5 << 18;

/// A Bloom filter, and then a sorted line for each exception. The filter has each project's name:
/// as its module spells it, or with ` -` if it has no such module, and with ` M` if it is mature.
static TABLE: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let (packed, mut table) = (include_bytes!("../../../models/python-names.gz"), Vec::new());
    GzDecoder::new(&packed[..]).read_to_end(&mut table).expect("a test reads the table");
    table
});

/// How sure it is that a module of some name is the project's.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Trust {
    /// No public project has the module, so it is named after itself.
    Unknown,
    /// Some projects have it, and nothing shows that it is one of theirs.
    Ambiguous,
    /// Several projects have it, and one of them stands out.
    Guess,
    Known,
    /// Its project has made releases after 1.0, unlike most that have an everyday name.
    Mature,
    /// A distribution packages it too.
    WellKnown,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Naming {
    pub project: String,
    pub trust: Trust,
    /// Projects that bring the module along with their own, separated by spaces.
    pub hosts: &'static str,
    /// The other projects that an ambiguous module may belong to, separated by commas.
    pub rivals: &'static str,
}

impl Naming {
    /// Whether a public project is known to have the module.
    pub fn is_public(&self) -> bool {
        self.trust > Trust::Unknown
    }
}

/// `None` for the standard library, and for names such as `tests` that say nothing.
/// A member of a namespace is given as `google.cloud.storage`.
pub fn name_of(module: &str) -> Option<Naming> {
    // Imports tell capitals apart: `MaterialX` and `materialx` are different projects' modules.
    let spelling = module.replace(['_', '.'], "-");
    let Some(exception) = exception(&spelling) else {
        return namesake(&spelling, module.contains('.'));
    };
    let (trust, names) = exception.split_at_checked(1)?;
    let trust = match trust {
        "W" => Trust::WellKnown,
        "M" => Trust::Mature,
        "K" => Trust::Known,
        "G" => Trust::Guess,
        "A" => Trust::Ambiguous,
        _ => return None,
    };
    let (projects, hosts) = names.split_once(' ').unwrap_or((names, ""));
    let (project, rivals) = projects.split_once(',').unwrap_or((projects, ""));
    Some(Naming { project: project.to_owned(), trust, hosts, rivals })
}

/// Names a module after itself. Only top-level modules were learned, so for a member of a
/// namespace it is enough that a project has its name.
fn namesake(spelling: &str, is_member: bool) -> Option<Naming> {
    let name = spelling.to_lowercase();
    let project = if is_member {
        let exists = |it: &String| is_in_filter(it) || is_in_filter(&format!("{it} -"));
        [name.clone(), name.replace('-', "")].into_iter().find(exists)
    } else {
        is_in_filter(spelling).then(|| name.clone())
    };
    let (project, trust) = match project {
        Some(name) if is_in_filter(&format!("{name} M")) => (name, Trust::Mature),
        Some(name) => (name, Trust::Known),
        None if exception(&name) == Some("-") => return None,
        None => (name, Trust::Unknown),
    };
    Some(Naming { project, trust, hosts: "", rivals: "" })
}

fn is_in_filter(key: &str) -> bool {
    Sha256::digest(key).as_chunks().0.iter().all(|&probe| {
        let bit = u32::from_le_bytes(probe) as usize % (8 * FILTER_BYTES);
        TABLE[bit / 8] >> (bit % 8) & 1 == 1
    })
}

/// A binary search over the lines, in place.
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
    use super::{Naming, Trust, name_of};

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
            let Naming { project: name, trust, .. } = name_of(module).unwrap();
            assert!(name == project && trust > Trust::Unknown, "{module}: {name}, {trust:?}");
        }
        assert_eq!(name_of("acme_billing_x").unwrap().trust, Trust::Unknown);
        assert!(name_of("bson").unwrap().hosts.contains("pymongo"));
        assert_eq!(["tests", "utils", "json"].map(name_of), [None, None, None]);
    }
}
