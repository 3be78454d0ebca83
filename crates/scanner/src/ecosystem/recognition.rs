//! Every ecosystem's rules for recognition.

use super::{deb, gem, npm, python};
use crate::fingerprint::{Rulebook, Rules};
use crate::inventory::Ecosystem;

pub static RECOGNITION: Rulebook = Rulebook(&[
    &deb::recognition::Debs,
    &Distribution(Ecosystem::Apk),
    &Distribution(Ecosystem::Rpm),
    &python::recognition::Python,
    &npm::recognition::Npm,
    &gem::recognition::Gems,
]);

/// Packages that are installed into the image's root, with nothing more to say of them.
struct Distribution(Ecosystem);

impl Rules for Distribution {
    fn ecosystem(&self) -> Ecosystem {
        self.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fingerprint::Role;

    #[test]
    fn builds_of_one_file_share_a_name() {
        for (name, canonical) in [
            ("api.cpython-311.opt-1.pyc", "api.py"),
            ("api.pyc", "api.py"),
            ("_speedups.cpython-312-aarch64-linux-musl.so", "_speedups.so"),
            ("_rust.abi3.so", "_rust.so"),
            ("libcurl-750590ea.so.4.7.0", "libcurl.so.4"),
            ("libopenblas-r0-23e5df77.3.21.dev.so", "libopenblas-r0.so"),
            ("libz.so.1", "libz.so.1"),
            ("aarch64-linux-gnu", "linux-gnu"),
            ("also", "also"),
            ("a.sort.py", "a.sort.py"),
        ] {
            assert_eq!(RECOGNITION.canonical_name(name), canonical);
        }
    }

    #[test]
    fn roles_follow_from_paths() {
        for (path, role) in [
            ("six.py", Role::Source),
            ("ipython/history.py", Role::Source),
            ("docs/conf.py", Role::Source),
            ("numpy/__config__.py", Role::Built),
            ("pillow.libs/libz-1234abcd.so.1", Role::BundledLibrary),
            ("numpy/tests/test_a.py", Role::Optional),
            ("six-1.16.0.dist-info/METADATA", Role::Metadata),
        ] {
            assert_eq!(Role::of(RECOGNITION, Ecosystem::Pypi, path, None), role, "{path}");
        }
    }
}
