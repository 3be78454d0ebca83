//! The list of modules that `go version -m` prints.

use crate::declared::{Claim, Damage, Facts};
use crate::inventory::Ecosystem;

/// Claims the main module, and within it the standard library and each dependency.
pub fn claim_all(toolchain: &str, modules: &str, facts: &mut Facts) -> Result<(), Damage> {
    let mut main = None;
    for line in modules.lines() {
        let mut columns = line.split('\t');
        let [kind, path, version] = [(); 3].map(|()| columns.next().unwrap_or_default());
        let version = if version == "(devel)" { "" } else { version };
        match (kind, facts.claims.last_mut()) {
            ("mod", _) if !matches!(path, "" | "command-line-arguments") => {
                let version = if version.is_empty() {
                    stamped_version(modules, path)
                } else {
                    version.to_owned()
                };
                main = Some(facts.claim(Claim::new(Ecosystem::Golang, path, &version))?);
            }
            ("dep", _) => {
                facts.claim(Claim {
                    within: main,
                    ..Claim::new(Ecosystem::Golang, path, version)
                })?;
            }
            // A local folder stands in for the module, whose stated version then means nothing.
            ("=>", Some(replaced)) if version.is_empty() => replaced.release.version = None,
            ("=>", Some(_)) => {
                let within = facts.claims.pop().and_then(|replaced| replaced.within);
                facts.claim(Claim { within, ..Claim::new(Ecosystem::Golang, path, version) })?;
            }
            _ => {}
        }
    }
    // Such as `go1.22.1 X:boringcrypto` or `go1.21.9 (Red Hat 1.21.9-1.el9)`.
    let release = toolchain.strip_prefix("go").and_then(|rest| rest.split([' ', '-']).next());
    let stdlib = Claim::new(Ecosystem::Golang, "stdlib", release.unwrap_or_default());
    facts.claim(Claim { within: main, ..stdlib.licensed(["BSD-3-Clause"]) }).map(drop)
}

/// The version that the build gave its own code with `-X main.version=1.2.3`, if it gave just one.
fn stamped_version(modules: &str, main: &str) -> String {
    let flags = modules.lines().find_map(|line| line.strip_prefix("build\t-ldflags="));
    let words = flags.unwrap_or_default().split([' ', '"', '\'']);
    let mut versions = words.filter_map(|word| {
        let (symbol, value) = word.trim_start_matches("-X=").split_once('=')?;
        let (package, variable) = symbol.rsplit_once('.')?;
        let is_own = package == "main" || package.starts_with(main);
        let is_version =
            ["version", "gitversion", "ver"].iter().any(|name| variable.eq_ignore_ascii_case(name));
        let value = value.trim_start_matches('v');
        (is_own && is_version && semver::Version::parse(value).is_ok()).then_some(value)
    });
    let only = versions.next().filter(|&first| versions.all(|other| other == first));
    only.map(|version| format!("v{version}")).unwrap_or_default()
}
