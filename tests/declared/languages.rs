//! RubyGems and Composer. The inventory benchmark checks them against their real tools.

use serde_json::json;

use crate::support::contents::{complete, layer, owned_files, purls};
use crate::support::package;

#[test]
fn installed_and_default_gems_count_and_a_gems_own_source_specification_does_not() {
    let modern = "# stub: foo 1.2 x86_64-linux lib\nGem::Specification.new do |s|\n  \
        s.name = \"foo\".freeze\n  s.rubygems_version = \"3.5\".freeze\n  s.version = \"1.2\".freeze\n  \
        s.platform = \"x86_64-linux\".freeze\n  s.licenses = [\"Ruby\".freeze, \"MIT\".freeze]\nend\n";
    let old = "Gem::Specification.new do |s|\n  s.name = %q{bar}\n  s.version = \"0.9\"\nend\n";
    let image = || {
        layer()
            .file("bundle/specifications/foo-1.2-x86_64-linux.gemspec", modern)
            .file("bundle/gems/foo-1.2-x86_64-linux/foo.gemspec", "s.version = Foo::VERSION")
            .file("ruby/specifications/default/bar-0.9.gemspec", old)
    };
    let sbom = complete([image()]);
    assert_eq!(purls(&sbom), ["pkg:gem/bar@0.9", "pkg:gem/foo@1.2?platform=x86_64-linux"]);
    assert_eq!(package(&sbom, "foo").licenses, ["Ruby", "MIT"]);
    assert_eq!(owned_files(image(), "foo"), ["bundle/gems/foo-1.2-x86_64-linux/foo.gemspec"]);
}

#[test]
fn both_versions_of_composers_list_are_read_without_packages_that_have_no_code() {
    let packages = json!([{"name": "acme/foo", "version": "v1.2.3", "license": ["MIT"]},
        {"name": "acme/all", "version": "v1.0.0", "type": "metapackage"}]);
    for document in [json!({"packages": packages, "dev": false}), packages] {
        let image = || {
            layer()
                .file("app/vendor/composer/installed.json", document.to_string())
                .file("app/vendor/acme/foo/Foo.php", "")
        };
        assert_eq!(purls(&complete([image()])), ["pkg:composer/acme/foo@v1.2.3"]);
        assert_eq!(owned_files(image(), "acme/foo"), ["app/vendor/acme/foo/Foo.php"]);
    }
}
