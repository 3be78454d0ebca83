//! Parses the list of modules in a Go program, which `go version -m` prints.

use crate::declared::{Claim, Origin, ParseResult, ParsedFile};
use crate::inventory::Ecosystem;

/// Claims the main module, and within it the standard library and each dependency. Returns
/// whether there is a main module, which is then the first claim.
pub fn claim_all(toolchain: &str, modules: &str, parsed: &mut ParsedFile) -> ParseResult<bool> {
    let mut main = None;
    for line in modules.lines() {
        let mut columns = line.split('\t');
        let [kind, path, version] = [(); 3].map(|()| columns.next().unwrap_or_default());
        let version = if version == "(devel)" { "" } else { version };
        match (kind, parsed.claims.last_mut()) {
            ("mod", _) if !matches!(path, "" | "command-line-arguments") => {
                main = Some(parsed.claim(Claim::new(Ecosystem::Golang, path, version))?);
            }
            ("dep", _) => {
                // Only a module of the build's own workspace has no version.
                let origin = version.is_empty().then_some(Origin::Folder);
                let claim = Claim::new(Ecosystem::Golang, path, version).installed_from(origin);
                parsed.claim(Claim { within: main, ..claim })?;
            }
            // A local folder stands in for the module, whose stated version then means nothing.
            ("=>", Some(replaced)) if version.is_empty() => {
                let local = Claim::new(Ecosystem::Golang, &replaced.release.name, "");
                replaced.release = local.installed_from(Some(Origin::Folder)).release;
            }
            ("=>", Some(_)) => {
                let within = parsed.claims.pop().and_then(|replaced| replaced.within);
                parsed.claim(Claim { within, ..Claim::new(Ecosystem::Golang, path, version) })?;
            }
            _ => {}
        }
    }
    let stdlib = Claim::new(Ecosystem::Golang, "stdlib", release(toolchain));
    parsed.claim(Claim { within: main, ..stdlib.licensed(["BSD-3-Clause"]) })?;
    Ok(main == Some(0))
}

/// Returns a toolchain's Go release, without what experiments and vendors add to its name.
fn release(toolchain: &str) -> &str {
    let name = toolchain.strip_prefix("go").unwrap_or_default();
    let rest = name.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    let stage = ["rc", "beta"].iter().find_map(|stage| rest.strip_prefix(stage));
    let rest = stage.map_or(rest, |it| it.trim_start_matches(|c: char| c.is_ascii_digit()));
    name[..name.len() - rest.len()].trim_end_matches('.')
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_toolchains_release_has_no_suffix() {
        for (toolchain, release) in [
            ("go1.22.1 X:boringcrypto", "1.22.1"),
            ("go1.26.2-X:jsonv2", "1.26.2"),
            ("go1.21.9 (Red Hat 1.21.9-1.el9) X:strictfipsruntime", "1.21.9"),
            ("go1.17.6b7", "1.17.6"),
            ("go1.23rc2", "1.23rc2"),
            ("devel go1.24-0123abc", ""),
        ] {
            assert_eq!(super::release(toolchain), release);
        }
    }
}
