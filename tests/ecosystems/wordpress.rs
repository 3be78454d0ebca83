//! WordPress with its plugins and themes.

use std::fs;

use layerprint_scanner::advisory::State;
use layerprint_scanner::inventory::Ecosystem;

use super::{affected, install, purls_of, scan_folder};
use crate::support::contents::{complete, layer, purls};
use crate::support::feeds::{Folder, advisory};

#[test]
#[ignore = "needs Debian"]
fn a_web_root_has_wordpress_its_plugin_and_its_theme() {
    let folder = install("wordpress");
    let core = format!(
        "pkg:wordpress/core/wordpress@{}",
        fs::read_to_string(folder.join("version")).unwrap().trim()
    );
    let expected =
        [&core, "pkg:wordpress/plugin/akismet@5.0.2", "pkg:wordpress/theme/twentytwentythree@1.0"];
    assert_eq!(purls_of(&scan_folder(&folder), Ecosystem::Wordpress), expected);
}

#[test]
fn wordpress_has_bitnamis_findings_and_a_plugin_is_a_gap() {
    let flaws =
        ["wordpress", "redis"].map(|it| advisory(it, "Bitnami", it, "introduced=0 fixed=6.2.0"));
    let feed = Folder::of("Bitnami", &flaws);
    let core = || layer().file("html/wp-includes/version.php", "<?php\n$wp_version = '6.1';\n");
    let plugin = core().file(
        "html/wp-content/plugins/redis/main.php",
        "<?php // Plugin Name: Cache\n# Version: 1",
    );
    for (image, state) in [(core(), State::Current), (plugin, State::Partial)] {
        let assessment = feed.assess_image(&complete([image]));
        assert_eq!(
            (affected(&assessment), assessment.summary.state),
            (vec!["wordpress".into()], state)
        );
    }
}

#[test]
fn only_files_with_a_header_where_wordpress_looks_are_plugins() {
    let header = "<?php\r\n/**\r\n * plugin name: Hello\r\n * Version: 1.7.2 */";
    let sbom = complete([layer()
        .file("wp-content/plugins/hello.php", header)
        .file("web/app/mu-plugins/loader/loader.php", "<?php /* Plugin Name: Loader */")
        .file("wp-content/plugins/index.php", "<?php")
        .file("wp-content/plugins/a/lib/bundled.php", header)
        .file("other/plugins/hello.php", header)]);
    assert_eq!(purls(&sbom), ["pkg:wordpress/plugin/hello@1.7.2", "pkg:wordpress/plugin/loader"]);
}
