//! LuaRocks.

use super::{install, scan_folder};
use crate::support::contents::{complete, layer, owned_files, purls};
use crate::support::package;

#[test]
#[ignore = "needs Debian"]
fn a_tree_has_the_rocks_that_luarocks_installed_with_their_files() {
    let sbom = scan_folder(&install("luarocks"));
    assert_eq!(purls(&sbom), ["pkg:luarocks/till@1.0.2-1", "pkg:luarocks/tillbook@2.0-3"]);
    assert_eq!(package(&sbom, "till").licenses, ["MIT"]);
    assert_eq!(sbom.coverage.files - sbom.coverage.unaccounted_files, 2);
}

#[test]
fn a_rock_is_named_by_its_folders_and_a_rockspec_elsewhere_is_none() {
    let rock = "opt/luajit/lib/luarocks/rocks-5.1/lfs/1.8.0-1";
    let manifest = "rock_manifest = {\n   lib = {\n      [\"lfs.so\"] = \"0\"\n   }\n}\n";
    let image = || {
        layer()
            .file(&format!("{rock}/lfs-1.8.0-1.rockspec"), "package = name .. suffix")
            .file(&format!("{rock}/rock_manifest"), manifest)
            .file("opt/luajit/lib/lua/5.1/lfs.so", "")
            .file("app/app-1-1.rockspec", "package = 'app'")
    };
    assert_eq!(purls(&complete([image()])), ["pkg:luarocks/lfs@1.8.0-1"]);
    assert_eq!(owned_files(image(), "lfs"), ["opt/luajit/lib/lua/5.1/lfs.so"]);
}
