//! Layers are cached by their readers' versions, so what a reader keeps may change only with its
//! version.

use layerprint_scanner::ecosystem::EXTRACTORS;
use layerprint_scanner::layer::{Budget, FileTree, read_layer};
use serde_json::json;

use crate::support::LayerBuilder;
use crate::support::contents::{Rpm, STATUS, jar, layer, metadata, rpm_database, with_wheel, zip};

/// Each reader's id and version, and a checksum of what it keeps of the samples.
/// A changed checksum needs a new version.
const RECORDED: &[(&str, u32, u32)] = &[
    ("apk", 3, 2_590_802_110),
    ("binary", 5, 1_708_762_394),
    ("bitnami", 2, 2_354_694_707),
    ("build-info", 2, 4_071_685_435),
    ("chisel", 3, 2_196_669_222),
    ("composer", 3, 2_067_841_359),
    ("conda", 4, 3_549_712_583),
    ("dotnet", 3, 435_555_488),
    ("dpkg", 3, 2_112_959_088),
    ("egg", 3, 3_859_679_664),
    ("erlang", 1, 3_060_783_288),
    ("frozen-python", 2, 1_361_349_677),
    ("gem", 3, 2_045_984_836),
    ("java", 5, 4_228_206_071),
    ("lock-file", 1, 617_723_906),
    ("luarocks", 1, 1_274_964_737),
    ("nix", 2, 0),
    ("npm", 3, 2_843_315_184),
    ("os-release", 3, 1_843_794_965),
    ("pacman", 1, 1_847_360_270),
    ("perl", 1, 1_579_454_929),
    ("program", 3, 656_011_886),
    ("python", 3, 1_685_135_961),
    ("python-module", 3, 895_449_386),
    ("r", 1, 1_182_586_846),
    ("rpm", 3, 3_964_512_319),
    ("runtime", 3, 2_098_724_937),
    ("sbom", 2, 1_513_555_040),
    ("script", 5, 3_631_159_539),
    ("unread", 3, 0),
    ("wordpress", 1, 178_283_807),
    ("yarn", 1, 2_093_789_816),
];

/// A Go program of one writable segment, with nothing in it but its build information.
fn go_program() -> Vec<u8> {
    let mut program = b"\x7fELF\x02\x01".to_vec();
    let fields: [(usize, u64); 6] =
        [(32, 64), (56, 1), (64, 1 | 6 << 32), (72, 128), (80, 128), (96, 64)];
    for (offset, value) in fields {
        program.resize(offset, 0);
        program.extend(value.to_le_bytes());
    }
    program.resize(128, 0);
    program.extend(b"\xff Go buildinf:\x08\x02");
    program.resize(160, 0);
    program.extend(b"\x08go1.22.1\0");
    program.resize(192, 0);
    program
}

fn samples() -> LayerBuilder {
    let package = json!({"name": "a", "version": "1", "license": "MIT", "author": "A",
        "channel": "c", "files": ["a"], "depends": ["b 1"], "dependencies": {"b": "1"},
        "require": {"b/c": "1"}, "sha256": "a".repeat(64), "kind": "package"});
    let chisel = zstd::encode_all(package.to_string().as_bytes(), 0).expect("memory is writable");
    let rpm = Rpm { name: "a", vendor: "A", file: "b/c", requires: &["d"], ..Rpm::default() };
    let manifest = b"Implementation-Title: c-d\nImplementation-Version: 2\n";
    let inner = zip(&[("META-INF/MANIFEST.MF", manifest), ("c/D.class", b"code")]);
    with_wheel(layer(), "site-packages", "a", "1")
        .file(
            "etc/os-release",
            "ID=rhel\nVERSION_ID=9\nSUPPORT_END=2032-05-31\nCPE_NAME=cpe:/o:a\n",
        )
        .file(STATUS, "Package: a\nVersion: 1\nSource: b (2)\nMaintainer: A\nDepends: c | d\n")
        .file("var/lib/dpkg/info/a.list", "/b\n")
        .file("usr/share/doc/a/copyright", "License: GPL-2+\n")
        .file("var/lib/chisel/manifest.wall", chisel)
        .file("lib/apk/db/installed", "P:a\nV:1\no:b\nm:A\nD:c\np:d\nL:MIT\nF:e\nR:f\n")
        .file("var/lib/rpm/rpmdb.sqlite", rpm_database(&[rpm]))
        .file("root/buildinfo/content-sets.json", r#"{"content_sets": ["a"]}"#)
        .file(
            "app/.pnp.cjs",
            r#""packageRegistryData": [["a", [["npm:1", {"packageLocation": "a.zip/"}]]]]"#,
        )
        .file("lib/a/ebin/a.app", r#"{application, a, [{vsn, "1"}, {licenses, ["MIT"]}]}."#)
        .file("library/a/DESCRIPTION", "Package: a\nVersion: 1\nImports: b\nBuilt: R 4\n")
        .file("wp-content/plugins/a/a.php", "Plugin Name: A\nVersion: 1\nAuthor: B\n")
        .file("var/lib/pacman/local/a-1-1/desc", "%NAME%\na\n\n%VERSION%\n1-1\n")
        .file("lib/luarocks/rocks-5.1/a/1-1/a-1-1.rockspec", "license = 'MIT'")
        .file("perl5/.meta/A-1/install.json", r#"{"name": "A", "dist": "A-1"}"#)
        .file("opt/bitnami/.bitnami_components.json", r#"{"a": {"version": "1-2"}}"#)
        .file("conda-meta/a-1-0.json", package.to_string())
        .file("site-packages/b-1.egg", zip(&[("EGG-INFO/PKG-INFO", metadata("b", "1").as_bytes())]))
        .file("node_modules/a/package.json", package.to_string())
        .file("specifications/a-1.gemspec", "s.name = 'a'\ns.version = '1'\ns.authors = ['A']\n")
        .file("vendor/composer/installed.json", json!([package]).to_string())
        .file("jdk/release", "JAVA_VERSION=21\n")
        .file("a.deps.json", r#"{"libraries": {"a/1": {"type": "package"}}}"#)
        .file("a.jar", jar(&["a", "b"], &[("lib/c.jar", &inner)]))
        .executable("program", go_program())
        .executable("server", b"\x7fELF\0a phrase for people\0server/1.2.3\0")
        .file("server.cdx.json", r#"{"components": [{"purl": "pkg:generic/a@1"}]}"#)
        .file("site-packages/c/__init__.py", "__version__ = '1.2'\n")
        .file("app/yarn.lock", "a@^1:\n  version \"1.0.0\"\n")
        .file("damaged.pyz", b"PK\x03\x04")
        .file("app/main.js", format!("/*! a v1.0.0 */\nsay('a phrase for people');\n{:4096}", ""))
}

#[test]
fn what_a_reader_keeps_changes_only_with_its_version() {
    let budget = Budget::default();
    let layers = [read_layer(&samples().tar()[..], &EXTRACTORS, &budget).unwrap()];
    let tree = FileTree::overlay(&layers).unwrap();
    let current = EXTRACTORS.iter().map(|reader| {
        let extracts = tree.extracts(reader.id(), &budget).unwrap();
        // The `nix` and `unread` readers keep nothing, since they look only at the names of
        // folders.
        assert_eq!(
            extracts.is_empty(),
            ["nix", "unread"].contains(&reader.id()),
            "{} needs a sample",
            reader.id()
        );
        let bytes: Vec<_> = extracts.iter().flat_map(|extract| extract.bytes).copied().collect();
        (reader.id(), reader.version(), crc32fast::hash(&bytes))
    });
    let mut current: Vec<_> = current.collect();
    current.sort_unstable();
    for &(id, version, checksum) in &current {
        let is_stale =
            RECORDED.iter().any(|old| (old.0, old.1) == (id, version) && old.2 != checksum);
        assert!(!is_stale, "the reader {id} keeps something else than before: raise its version");
    }
    assert_eq!(current, RECORDED, "record the new versions");
}
