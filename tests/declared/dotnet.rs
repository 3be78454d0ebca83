//! .NET applications, single-file programs and the runtime.

use std::fs;

use serde_json::json;

use crate::support::contents::{
    built, complete, layer, purls, releases, scan_layers, scan_program,
};
use crate::support::scan;

#[test]
fn an_application_lists_its_runtime_and_the_packages_that_bring_code() {
    let document = json!({
        "targets": {"net8.0": {
            "Acme.Json/13.0.3": {"runtime": {"lib/Acme.Json.dll": {}}},
            "Acme.Analyzers/1.0.0": {},
            "Acme.Facade/4.3.0": {"runtime": {"lib/_._": {}}}}},
        "libraries": {
            "App/1.0.0": {"type": "project"},
            "Acme.Json/13.0.3": {"type": "package"},
            "Acme.Analyzers/1.0.0": {"type": "package"},
            "Acme.Facade/4.3.0": {"type": "package"},
            "runtimepack.Acme.Runtime/8.0.1": {"type": "runtimepack"},
            "System.Xml/4.0.0.0": {"type": "referenceassembly"}}});
    let sbom = complete([layer().file("app/App.deps.json", document.to_string())]);
    assert_eq!(
        purls(&sbom),
        [
            "pkg:nuget/Acme.Json@13.0.3",
            "pkg:nuget/Acme.Runtime@8.0.1",
            "pkg:nuget/App@1.0.0?installed_from=folder"
        ]
    );
}

#[test]
fn a_single_file_program_gives_the_packages_that_were_bundled() {
    let sbom = scan_program("app/shop", built("dotnet").join("app/shop"));
    assert_eq!(releases(&sbom), ["Newtonsoft.Json 13.0.3", "shop 1.0.0"]);
}

#[test]
fn a_truncated_single_file_program_is_reported() {
    let program = fs::read(built("dotnet").join("app/shop")).unwrap();
    let sbom = scan_layers([layer().executable("shop", &program[..program.len() / 2])]);
    assert_eq!(sbom.problems[0].path, "/shop");
}

#[test]
fn the_runtime_has_its_folders_version_and_accounts_for_its_files() {
    let framework = built("dotnet").join("dotnet/shared/Microsoft.NETCore.App");
    let version = fs::read_dir(&framework).unwrap().next().unwrap().unwrap().file_name();
    let image = layer().tree("usr/share/dotnet/shared/Microsoft.NETCore.App", &framework);
    let sbom = scan(&crate::support::TestImage::from_blobs([image.tar()]).reference(), &[]);
    let is_runtime = |name: &str| name.starts_with("Microsoft.NETCore.App.Runtime.linux-");
    let runtime = sbom.packages.iter().find(|package| is_runtime(&package.name)).unwrap();
    assert_eq!(runtime.version.as_deref(), version.to_str());
    assert_eq!(sbom.coverage.unaccounted_files, 0);
}
