//! Tells who built a package from its maintainer's `Name <address>`.
//!
//! A distribution's own packages are maintained by people and teams with addresses of every kind.
//! So only a company, or a team with a domain of its own, suggests a third party.

/// Derived distributions take most of their packages from these distributions.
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
/// A distribution's volunteers keep their mailing lists at these hosts.
const LIST_HOSTS: [&str; 6] =
    ["lists.", "groups.io", "googlegroups.", "gmail.", "kernel.org", "gnu.org"];

/// A package's maintainer field, in lower case and split into its parts.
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

    /// Whether the field mentions the image's `own` distribution, or one that others derive from.
    pub fn mentions_distribution(&self, own: &str) -> bool {
        let mut names = DISTRIBUTIONS.into_iter().chain([own]).filter(|name| !name.is_empty());
        names.any(|name| {
            [&self.name, &self.mailbox, &self.domain].iter().any(|part| part.contains(name))
        })
    }

    pub fn is_organisation(&self) -> bool {
        let has = |text: &str, known: &[&str]| {
            text.split(|c: char| !c.is_alphanumeric()).any(|word| known.contains(&word))
        };
        // A brand's name matches its domain, as in `Docker <support@docker.com>`.
        let is_brand = self.domain.strip_suffix(".com") == Some(&self.name);
        let is_team = has(&self.name, &TEAM_WORDS) || has(&self.mailbox, &TEAM_WORDS);
        let is_list = LIST_HOSTS.iter().any(|host| self.domain.contains(host));
        has(&self.name, &COMPANY_WORDS) || is_brand || (is_team && !is_list)
    }
}
