//! Where a package came from, if that was not a registry.
//!
//! Anyone can publish under the name of such a package, so the name does not say what it is.

const GIT_SCHEMES: [&str; 7] = ["git+", "git:", "git@", "ssh:", "github:", "gitlab:", "bitbucket:"];
const FOLDER_SCHEMES: [&str; 4] = ["file:", "./", "../", "/"];

/// The kind of place, other than a registry, that a package was installed from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum_macros::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Origin {
    /// A repository of any version control system, or a snapshot of one.
    Git,
    /// A source tree: a local dependency, a workspace or an editable install.
    Folder,
}

impl Origin {
    /// This purl qualifier holds the origin. The address is left out, as it may hold credentials.
    pub const QUALIFIER: &str = "installed_from";

    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Classifies a dependency's address. Returns `None` for a version, and for a packed release,
    /// which may have been downloaded from a registry first.
    pub fn of_address(address: &str) -> Option<Self> {
        let (place, fragment) = address.split_once('#').unwrap_or((address, ""));
        let has_scheme = |schemes: &[&str]| schemes.iter().any(|it| place.starts_with(it));
        let is_repository = has_scheme(&GIT_SCHEMES)
            || place.strip_suffix(".git").is_some()
            || fragment.starts_with("commit=");
        if is_repository || is_snapshot(place) {
            return Some(Self::Git);
        }
        let is_packed = [".tgz", ".tar", ".whl", ".zip"].iter().any(|it| place.contains(it));
        (has_scheme(&FOLDER_SCHEMES) && !is_packed).then_some(Self::Folder)
    }
}

/// Whether `url` is that of an archive which a code host makes of a commit.
fn is_snapshot(url: &str) -> bool {
    let Some((_, rest)) = url.split_once("://") else { return false };
    let mut parts = rest.split('/');
    let host = parts.next().and_then(|authority| authority.rsplit('@').next());
    // The owner and the repository come before the kind of download.
    match (host, parts.nth(2)) {
        (Some("codeload.github.com"), _)
        | (Some("github.com"), Some("archive" | "tarball" | "zipball"))
        | (Some("bitbucket.org"), Some("get")) => true,
        _ => rest.contains("/-/archive/") || rest.contains("/repository/archive."),
    }
}
