//! The names that endoflife.date gives distributions and runtimes, and its built-in dates.

use std::sync::LazyLock;

use crate::advisory::support::{Cycle, ProductVersion, SupportDates};
use crate::ecosystem::data;
use crate::inventory::Os;

/// Each row pairs an `ID` of os-release with a product.
const SYSTEMS: [(&str, &str); 14] = [
    ("almalinux", "almalinux"),
    ("alpine", "alpine-linux"),
    ("amzn", "amazon-linux"),
    ("centos", "centos"),
    ("debian", "debian"),
    ("fedora", "fedora"),
    ("mageia", "mageia"),
    ("ol", "oracle-linux"),
    ("opensuse-leap", "opensuse"),
    ("photon", "photon"),
    ("rhel", "rhel"),
    ("rocky", "rocky-linux"),
    ("sles", "sles"),
    ("ubuntu", "ubuntu"),
];
/// Bitnami lists Java under these names.
pub const JAVA_NAMES: [&str; 3] = ["java", "java-min", "jre"];
/// Each row has the names that advisories give a runtime, and its product. Go is left out, because
/// a program holds only parts of it, and its advisories go on naming old releases.
const RUNTIMES: [(&[&str], &str); 8] = [
    (&["dotnet", "dotnet-sdk", "aspnet-core"], "dotnet"),
    (&["erlang"], "erlang"),
    (&JAVA_NAMES, "eclipse-temurin"),
    (&["node"], "nodejs"),
    (&["perl"], "perl"),
    (&["php"], "php"),
    (&["python"], "python"),
    (&["ruby"], "ruby"),
];

pub fn built_in() -> &'static SupportDates {
    static DATES: LazyLock<SupportDates> = LazyLock::new(|| {
        let mut dates = SupportDates::default();
        for [product, name, end, extended_end] in data::rows(include_str!("support.tsv")) {
            dates.0.entry(product.into()).or_default().push(Cycle {
                name: name.into(),
                eol_from: end.parse().ok(),
                is_eol: (end == "ended").then_some(true),
                eoes_from: extended_end.parse().ok(),
            });
        }
        dates
    });
    &DATES
}

pub fn system(os: &Os) -> Option<ProductVersion> {
    let &(_, product) = SYSTEMS.iter().find(|(id, _)| os.id.eq_ignore_ascii_case(id))?;
    let version = os.version.clone()?;
    // CentOS Stream has the same `ID` as CentOS Linux, which ended with release 8.
    let is_stream = product == "centos"
        && (os.pretty_name.as_ref().is_some_and(|it| it.contains("Stream"))
            || version.parse::<u32>().is_ok_and(|it| it > 8));
    let words = os.repositories.iter().flat_map(|it| it.split(['-', '_', ':']));
    // Debian's long-term support is free. Red Hat's ELS and Ubuntu's ESM need a subscription.
    let is_extended = product == "debian" || { words }.any(|it| it == "els" || it == "esm");
    let product = if is_stream { "centos-stream" } else { product };
    Some(ProductVersion { product, version, is_extended })
}

pub fn runtime(name: &str, version: &str) -> Option<ProductVersion> {
    let &(_, product) = RUNTIMES.iter().find(|(names, _)| names.contains(&name))?;
    Some(ProductVersion { product, version: version.into(), is_extended: false })
}
