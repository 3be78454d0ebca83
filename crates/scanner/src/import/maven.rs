//! Which Maven groups in another tool's document are guesses.
//!
//! For a jar without a POM, Syft makes a group of the manifest's bundle or module name, or else
//! repeats the artifact's name. No advisory has such a group, so the artifact would look clean.

use super::component::Component;

/// For these artifacts in OSV's Maven database, the group really is the artifact's name.
const OWN_GROUPS: &str = "axis commons-beanutils commons-collections commons-fileupload \
    commons-httpclient commons-io commons-jelly commons-jxpath commons-net dnsjava dom4j junit \
    log4j ognl org.eclipse.jgit org.eclipse.platform org.eclipse.xtext org.hl7.fhir.publisher \
    org.torpedoquery soap struts wonder xalan";

/// Returns the artifact's name if the group in `name` is missing or looks like a guess.
pub fn artifact_without_group<'a>(
    name: &'a str,
    component: &Component,
    is_syfts: bool,
) -> Option<&'a str> {
    let Some((group, artifact)) = name.split_once(':') else { return Some(name) };
    let is_guess = if component.all("syft:metadata:-:groupID").any(|stated| stated == group) {
        false
    } else if group == artifact {
        !OWN_GROUPS.split(' ').any(|own| own == group)
    } else {
        // Only CycloneDX has these properties, so only there does the lack of one mean "no POM".
        let has_no_pom = component.get(&["syft:package:foundBy"]).is_some();
        (is_syfts && is_module_name(group, artifact))
            || (has_no_pom && !is_related(group, artifact))
    };
    is_guess.then_some(artifact)
}

/// Recognises groups such as `org.apache.tomcat-embed-core` or `spring.core`, which end with the
/// artifact's whole name.
fn is_module_name(group: &str, artifact: &str) -> bool {
    artifact.contains('-') && group.replace('-', ".").ends_with(&artifact.replace('-', "."))
}

/// Syft also has a table of well-known groups, which nearly all hold the artifact's first word.
fn is_related(group: &str, artifact: &str) -> bool {
    let word = artifact.split(['-', '_', '.']).next().unwrap_or(artifact);
    group.contains(word) || (group == "org.bouncycastle" && word.starts_with("bc"))
}
