//! Every fuzz target, in one program, since each link takes a while. `FUZZ_TARGET` chooses one.
//!
//! Run them with `python3 -m scripts.fuzz`.
#![no_main]

mod documents;
mod images;

use std::sync::LazyLock;

use Target::{File, Input};

enum Target {
    /// The input is the file at each of these paths, in an image that is then scanned.
    File(&'static [&'static str]),
    Input(fn(&[u8])),
}

static TARGETS: &[(&str, Target)] = &[
    ("apk", File(&["lib/apk/db/installed"])),
    ("binary", File(&["bin/program", "bin/node", "lib/libwebp.so.7"])),
    ("bitnami", File(&["opt/bitnami/a/.spdx-a.spdx", "opt/bitnami/.bitnami_components.json"])),
    ("challenge", Input(documents::challenge)),
    ("chisel", File(&["var/lib/chisel/manifest.wall"])),
    (
        "dpkg",
        File(&["var/lib/dpkg/status", "var/lib/dpkg/info/a.list", "usr/share/doc/a/copyright"]),
    ),
    ("erlang", File(&["lib/a/ebin/a.app", "lib/kernel/ebin/kernel.app", "releases/1/OTP_VERSION"])),
    ("feed_manifest", Input(documents::feed_manifest)),
    ("gem", File(&["specifications/a-1.gemspec"])),
    ("image", Input(images::described_image)),
    ("java", File(&["a-1.0.jar", "META-INF/maven/a/b/pom.xml"])),
    ("javascript", File(&["app/bundle.js", "app/bundle.js.map"])),
    (
        "json",
        File(&[
            "node_modules/a/package.json",
            "node_modules/.package-lock.json",
            "node_modules/.yarn-integrity",
            "node_modules/.yarn-state.yml",
            "conda-meta/a-1-0.json",
            "composer/installed.json",
            "a.deps.json",
            "root/buildinfo/labels.json",
        ]),
    ),
    ("layer", Input(images::layer)),
    ("lock_file", File(&["package-lock.json", "yarn.lock", "pnpm-lock.yaml"])),
    (
        "luarocks",
        File(&["lib/luarocks/rocks/a/1/a.rockspec", "lib/luarocks/rocks/a/1/rock_manifest"]),
    ),
    ("model", Input(images::model)),
    ("os_release", File(&["etc/os-release", "jdk/release"])),
    ("osv_archive", Input(documents::osv_archive)),
    ("pacman", File(&["var/lib/pacman/local/a/desc", "var/lib/pacman/local/a/files"])),
    ("perl", File(&["a/auto/A/.packlist", "a/perllocal.pod", "a/.meta/A/install.json"])),
    ("photon", Input(documents::photon)),
    ("pyinstaller", File(&["bin/program"])),
    (
        "python",
        File(&[
            "a.dist-info/METADATA",
            "a.dist-info/RECORD",
            "_vendor/vendor.txt",
            "site-packages/a-1.egg",
            "site-packages/b/__init__.py",
            "site-packages/c/__init__.pyc",
        ]),
    ),
    ("r", File(&["library/a/DESCRIPTION"])),
    ("red_hat_vex", Input(documents::red_hat_vex)),
    ("reference", Input(documents::reference)),
    ("rpm_berkeley", File(&["var/lib/rpm/Packages"])),
    ("rpm_manifest", File(&["var/lib/rpmmanifest/container-manifest-2"])),
    ("rpm_ndb", File(&["var/lib/rpm/Packages.db"])),
    ("rpm_sqlite", File(&["var/lib/rpm/rpmdb.sqlite", "var/lib/rpm/rpmdb.sqlite-wal"])),
    ("sbom", Input(documents::sbom)),
    ("updateinfo", Input(documents::updateinfo)),
    ("version", Input(documents::versions)),
    ("vex", Input(documents::vex)),
    ("wordpress", File(&["wp-includes/version.php", "wp-content/plugins/a/a.php"])),
    ("yarn", File(&[".pnp.cjs", "a.zip"])),
    ("zipapp", File(&["app.pyz"])),
];

/// The target that `FUZZ_TARGET` names. If it names none, the program lists them all and exits.
static CHOSEN: LazyLock<&Target> = LazyLock::new(|| {
    let wanted = std::env::var("FUZZ_TARGET").unwrap_or_default();
    let Some((_, target)) = TARGETS.iter().find(|(name, _)| *name == wanted) else {
        TARGETS.iter().for_each(|(name, _)| println!("{name}"));
        std::process::exit(2);
    };
    target
});

libfuzzer_sys::fuzz_target!(init: LazyLock::force(&CHOSEN), |data: &[u8]| match *CHOSEN {
    File(paths) => images::files(paths, data),
    Input(target) => target(data),
});
