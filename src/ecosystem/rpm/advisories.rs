//! The advisories of distributions that use rpm.

use crate::ecosystem::advisories::distribution::Names::{Binary, Both};
use crate::ecosystem::advisories::distribution::{
    Distribution, MAJOR, Releases, components, minor,
};
use crate::inventory::{Ecosystem::Rpm, Os};

const RED_HAT: Releases = (MAJOR.0, |it| components(it.strip_prefix("enterprise_linux:")?, 1));
const OPENSUSE: Releases = (
    |os| if os.id.ends_with("tumbleweed") { Some("Tumbleweed".into()) } else { minor(os) },
    |it| Some(it.trim_start_matches("Leap ").into()),
);

pub static DUMPS: &[Distribution] = &[
    Distribution("Red Hat", Rpm, "rhel", RED_HAT, Binary),
    Distribution("AlmaLinux", Rpm, "almalinux", MAJOR, Binary),
    Distribution("Rocky Linux", Rpm, "rocky", MAJOR, Both),
    Distribution("Azure Linux", Rpm, "azurelinux mariner", MAJOR, Both),
    Distribution("SUSE", Rpm, "sles", (minor, suse_release), Both),
    Distribution("openSUSE", Rpm, "opensuse-leap opensuse-tumbleweed", OPENSUSE, Both),
    Distribution("Mageia", Rpm, "mageia", MAJOR, Both),
    Distribution("openEuler", Rpm, "openeuler", (openeuler_release, |it| Some(it.into())), Both),
];

/// `22.03-LTS-SP3` of "openEuler 22.03 (LTS-SP3)".
fn openeuler_release(os: &Os) -> Option<String> {
    let words = os.pretty_name.as_deref()?.split([' ', '(', ')']).skip(1);
    Some(words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-"))
}

/// `15.5` of "Linux Enterprise Server 15 SP5-LTSS" and of the modules that make up that server.
fn suse_release(product: &str) -> Option<String> {
    let product = product.strip_prefix("Linux Enterprise ")?.trim_end_matches("-LTSS");
    let (product, service_pack) = match product.rsplit_once(" SP") {
        Some((product, service_pack)) => (product, format!(".{service_pack}")),
        None => (product, String::new()),
    };
    let (kind, release) = product.rsplit_once(' ')?;
    (kind == "Server" || kind.starts_with("Module for "))
        .then(|| release.to_owned() + &service_pack)
}
