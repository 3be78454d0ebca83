//! What the `Name <address>` of a package's maintainer says of who built it.
//!
//! A distribution's own packages are maintained by people and teams with addresses of every kind,
//! so only a company, or a team that is reached at a domain of its own, points elsewhere.

/// Derived distributions take over most of these ones' packages.
const DISTRIBUTIONS: [&str; 6] = ["debian", "ubuntu", "canonical", "alpine", "wolfi", "chainguard"];
const COMPANY_WORDS: [&str; 8] =
    ["inc", "llc", "ltd", "gmbh", "corp", "corporation", "limited", "company"];
const TEAM_WORDS: [&str; 14] = [
    "team",
    "maintainers",
    "packaging",
    "developers",
    "authors",
    "foundation",
    "engineering",
    "labs",
    "support",
    "release",
    "releases",
    "build",
    "packages",
    "vendor",
];
/// Where the volunteers of a distribution keep their mailing lists.
const LIST_HOSTS: [&str; 6] =
    ["lists.", "groups.io", "googlegroups.", "gmail.", "kernel.org", "gnu.org"];

pub struct Maintainer {
    name: String,
    mailbox: String,
    domain: String,
}

impl Maintainer {
    pub fn new(field: &str) -> Self {
        let field = field.to_lowercase();
        let (name, address) = field.split_once('<').unwrap_or((&field, ""));
        let (mailbox, domain) = address.trim_end_matches('>').split_once('@').unwrap_or_default();
        Self { name: name.trim().into(), mailbox: mailbox.into(), domain: domain.into() }
    }

    /// Whether it mentions the image's `own` distribution, or one that others are derived from.
    pub fn is_of(&self, own: &str) -> bool {
        let mut names = DISTRIBUTIONS.into_iter().chain([own]).filter(|name| !name.is_empty());
        names.any(|name| {
            [&self.name, &self.mailbox, &self.domain].iter().any(|part| part.contains(name))
        })
    }

    pub fn is_organisation(&self) -> bool {
        let has = |text: &str, known: &[&str]| {
            text.split(|c: char| !c.is_alphanumeric()).any(|word| known.contains(&word))
        };
        // As in `Docker <support@docker.com>`.
        let is_brand = self.domain.strip_suffix(".com") == Some(&self.name);
        let is_team = has(&self.name, &TEAM_WORDS) || has(&self.mailbox, &TEAM_WORDS);
        let is_list = LIST_HOSTS.iter().any(|host| self.domain.contains(host));
        has(&self.name, &COMPANY_WORDS) || is_brand || (is_team && !is_list)
    }
}
