//! A component's supplier, split into a name and an email address as CycloneDX and SPDX want it.

use crate::image::parse_reference;
use crate::inventory::{ImageSummary, Os};

#[derive(Debug, PartialEq, Eq)]
pub struct Supplier {
    pub name: String,
    pub email: Option<String>,
}

impl Supplier {
    /// Reads `Name`, `Name <address>` or `<address>`.
    pub fn parse(text: &str) -> Option<Self> {
        let (name, rest) = text.split_once('<').unwrap_or((text, ""));
        let address = rest.split('>').next().unwrap_or_default().trim();
        // Parentheses are removed, because SPDX reads their contents as the email address.
        let words =
            name.split(|it: char| it.is_whitespace() || it.is_control() || "()".contains(it));
        let name = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
        let email = Some(address).filter(|it| is_email(it)).map(str::to_owned);
        let name = if name.is_empty() { email.clone()? } else { name };
        Some(Self { name, email })
    }

    /// Returns the supplier that the image names, or else the owner of its repository.
    pub fn of_image(image: &ImageSummary) -> Option<Self> {
        let owner = || Some(repository(image)?.rsplit_once('/')?.0.to_owned());
        Self::parse(&image.supplier.clone().or_else(owner)?)
    }

    pub fn of_distribution(os: &Os) -> Option<Self> {
        Self::parse(&os.id)
    }
}

fn is_email(text: &str) -> bool {
    let is_part = |part: &str| {
        !part.is_empty() && part.chars().all(|it| it.is_alphanumeric() || "._+-".contains(it))
    };
    text.split_once('@').is_some_and(|(user, host)| is_part(user) && is_part(host))
}

/// Returns `HOST/PATH` if the image comes from a registry.
pub fn repository(image: &ImageSummary) -> Option<String> {
    let reference = parse_reference(&image.name).ok()?;
    let is_remote = !crate::image::is_local(&image.name);
    is_remote.then(|| format!("{}/{}", reference.registry(), reference.repository()))
}

#[cfg(test)]
mod tests {
    use super::Supplier;

    #[test]
    fn a_supplier_keeps_only_an_address_that_is_one() {
        for (text, name, email) in [
            ("Glibc Team <glibc@example.org>", "Glibc Team", Some("glibc@example.org")),
            ("Vendor, Inc. <http://example.org/bugs>", "Vendor, Inc.", None),
            ("<team@example.org>", "team@example.org", Some("team@example.org")),
            ("A\nteam (the good one)", "A team the good one", None),
        ] {
            let supplier = Supplier::parse(text).unwrap();
            assert_eq!((&*supplier.name, supplier.email.as_deref()), (name, email));
        }
        assert_eq!(Supplier::parse(" <> "), None);
    }
}
