//! Packages that did not come from a registry, and copies of only a part of a release.

use std::fs;
use std::path::Path;
use std::process::Command;

use layerprint_scanner::inventory::Sbom;
use serde_json::json;
use tempfile::TempDir;

use crate::support::contents::{
    SITE, built, complete, layer, manifest, metadata, program, purls, releases, scan_program,
    sorted, with_wheel, zip,
};
use crate::support::{LayerBuilder, install, package, run, scan};

/// `NAME VERSION VALUE` of each package whose purl has the qualifier.
fn marked(sbom: &Sbom, qualifier: &str) -> Vec<String> {
    sorted(sbom.packages.iter().filter_map(|it| {
        let (_, value) = it.purl.split_once(&format!("{qualifier}="))?;
        Some(format!("{} {} {value}", it.name, it.version.as_deref().unwrap_or("?")))
    }))
}

fn origins(sbom: &Sbom) -> Vec<String> {
    marked(sbom, "installed_from")
}

fn write(path: &Path, contents: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, contents).unwrap();
}

fn shell(folder: &Path, script: &str) {
    run(Command::new("sh").current_dir(folder).args(["-ec", script])).success();
}

const COMMIT: &str =
    "git init -q; git add .; git -c user.name=test -c user.email=test@example.com commit -qm First";

fn with_module(image: LayerBuilder, folder: &str, name: &str, version: &str) -> LayerBuilder {
    image
        .file(&format!("{folder}/package.json"), manifest(name, version))
        .file(&format!("{folder}/index.js"), "")
}

#[test]
fn npm_installs_from_git_folders_and_workspaces_are_marked_and_a_tarball_is_not() {
    for flag in ["--install-links=false", "--install-links=true"] {
        let temporary = TempDir::new().unwrap();
        let home = temporary.path();
        for folder in ["cloned", "packed", "app/libs/local", "app/packages/member"] {
            let name = folder.rsplit('/').next().unwrap();
            write(&home.join(folder).join("package.json"), manifest(name, "1.0.0"));
            write(&home.join(folder).join("index.js"), "");
        }
        let dependencies = json!({"cloned": format!("git+file://{}/cloned", home.display()),
            "local": "file:libs/local", "packed": "file:../packed-1.0.0.tgz"});
        let app = json!({"workspaces": ["packages/*"], "dependencies": dependencies});
        write(&home.join("app/package.json"), app.to_string());
        shell(&home.join("cloned"), COMMIT);
        let npm = "npm --offline --silent --no-audit --cache \"$HOME\"";
        shell(home, &format!("HOME=$PWD/cache; {npm} pack ./packed; cd app; {npm} install {flag}"));

        let sbom = scan(&format!("dir:{}/app", home.display()), &[]);
        let mut found = origins(&sbom);
        found.dedup();
        assert_eq!(found, ["cloned 1.0.0 git", "local 1.0.0 folder", "member 1.0.0 folder"]);
        let unmarked = purls(&sbom).into_iter().filter(|purl| !purl.contains('?'));
        assert_eq!(unmarked.collect::<Vec<_>>(), ["pkg:npm/packed@1.0.0"]);
    }
}

#[test]
fn both_kinds_of_yarn_tell_a_fork_from_the_registrys_release_of_its_name() {
    let classic = json!({"lockfileEntries": {
        "@acme/ui@acme/ui": "https://codeload.github.com/acme/ui/tar.gz/0a1b",
        "@acme/ui@^2.0.0": "https://registry.example/@acme/ui/-/ui-2.0.0.tgz#0a1b",
        "local@file:libs/local": ""}});
    let modern = r#"
"@acme/ui@https://git.example/acme/ui.git#commit=0a1b":
  locations:
    - "node_modules/@acme/ui"

"@acme/ui@npm:2.0.0":
  locations:
    - "node_modules/local/node_modules/@acme/ui"

"local@file:libs/local#libs/local::hash=b82987":
  locations:
    - "node_modules/local"
"#;
    for (name, record) in [(".yarn-integrity", &*classic.to_string()), (".yarn-state.yml", modern)]
    {
        let image = layer().file(&format!("app/node_modules/{name}"), record);
        let image = with_module(image, "app/node_modules/@acme/ui", "@acme/ui", "1.0.0");
        let image = with_module(image, "app/node_modules/local", "local", "1.0.0");
        let nested = "app/node_modules/local/node_modules/@acme/ui";
        let sbom = complete([with_module(image, nested, "@acme/ui", "2.0.0")]);
        assert_eq!(origins(&sbom), ["@acme/ui 1.0.0 git", "local 1.0.0 folder"], "{name}");
    }
}

#[test]
fn the_names_in_pnpms_store_tell_where_its_packages_came_from() {
    let commit = "38b92c905bc6c839fd236fb06856273f25bc0c3d";
    for (entry, origin) in [
        ("@acme+ui@1.0.0_react@18.0.0", None),
        ("@acme+ui@file+..+ui-1.0.0.tgz", None),
        ("@acme+ui@file+libs+ui", Some("folder")),
        ("file+libs+ui", Some("folder")),
        (&format!("@acme+ui@git+ssh+++git@git.example+acme+ui.git#{commit}"), Some("git")),
        (&format!("@acme+ui@https+++codeload.github.com+acme+ui+tar.gz+{commit}"), Some("git")),
        (&format!("github.com+acme+ui@{commit}"), Some("git")),
    ] {
        let folder = format!("app/node_modules/.pnpm/{entry}/node_modules/@acme/ui");
        let sbom = complete([with_module(layer(), &folder, "@acme/ui", "1.0.0")]);
        let expected = Vec::from_iter(origin.map(|it| format!("@acme/ui 1.0.0 {it}")));
        assert_eq!((sbom.packages.len(), origins(&sbom)), (1, expected), "{entry}");
    }
}

#[test]
fn a_packages_own_files_do_not_overrule_the_package_managers_record() {
    let address = "git+https://user:secret@git.example/own.git#0a1b";
    let own = json!({"name": "own", "version": "1.0.0", "_resolved": address});
    let image = || layer().file("node_modules/own/package.json", own.to_string());
    assert_eq!(purls(&complete([image()])), ["pkg:npm/own@1.0.0?installed_from=git"]);

    let lockfile = |folder: &str, version: &str| {
        json!({"packages": {folder: {"version": version, "resolved": address}}}).to_string()
    };
    let image = with_module(image(), "node_modules/own/node_modules/inner", "inner", "1.0.0")
        .file("node_modules/.package-lock.json", lockfile("node_modules/own", "0.9.0"))
        .file(
            "node_modules/own/node_modules/.package-lock.json",
            lockfile("node_modules/inner", "1.0.0"),
        );
    assert_eq!(purls(&complete([image])), ["pkg:npm/inner@1.0.0", "pkg:npm/own@1.0.0"]);
}

#[test]
fn python_installs_from_git_and_folders_are_marked_and_a_wheel_is_not() {
    let temporary = TempDir::new().unwrap();
    let home = temporary.path();
    // Each project's build backend copies a finished wheel, so that nothing is downloaded.
    let backend = "import glob, shutil\n\
        def build_wheel(folder, *rest, **named):\n    \
            wheel, = glob.glob('*.whl')\n    shutil.copy(wheel, folder)\n    return wheel\n\
        build_editable = build_wheel\n";
    let project = "[build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['.']";
    for name in ["cloned", "local", "edited", "packed"] {
        let info = |file: &str| format!("{name}-1.0.dist-info/{file}");
        let wheel = zip(&[
            (&format!("{name}.py"), b""),
            (&info("METADATA"), metadata(name, "1.0").as_bytes()),
            (&info("WHEEL"), b"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"),
            (&info("RECORD"), format!("{name}.py,,\n{},,\n", info("METADATA")).as_bytes()),
        ]);
        write(&home.join(format!("{name}/{name}-1.0-py3-none-any.whl")), wheel);
        write(&home.join(name).join("backend.py"), backend);
        write(&home.join(name).join("pyproject.toml"), project);
    }
    shell(&home.join("cloned"), COMMIT);
    shell(
        home,
        "uv pip install --quiet --no-index --no-cache --python python3 --target root/site-packages \
         git+file://$PWD/cloned ./local --editable ./edited packed/*.whl",
    );
    let sbom = scan(&format!("dir:{}/root", home.display()), &[]);
    assert_eq!(origins(&sbom), ["cloned 1.0 git", "edited 1.0 folder", "local 1.0 folder"]);
    assert_eq!(package(&sbom, "packed").purl, "pkg:pypi/packed@1.0");
}

#[test]
fn condas_builds_and_installed_eggs_are_releases_and_a_source_tree_is_not() {
    let direct = |image, name: &str, installer: &str, direct: serde_json::Value| {
        with_wheel(image, SITE, name, "1.0")
            .file(&format!("{SITE}/{name}-1.0.dist-info/INSTALLER"), installer)
            .file(&format!("{SITE}/{name}-1.0.dist-info/direct_url.json"), direct.to_string())
    };
    let image = direct(layer(), "built", "conda", json!({"url": "file:///work", "dir_info": {}}));
    let snapshot = "https://github.com/acme/snapshot/archive/main.zip";
    let image = direct(image, "snapshot", "pip\n", json!({"url": snapshot, "archive_info": {}}));
    let sbom = complete([image
        .file(&format!("{SITE}/packaged.egg-info/PKG-INFO"), metadata("packaged", "1.0"))
        .file("task/target-1.0-py3.9.egg-info/PKG-INFO", metadata("target", "1.0"))
        .file("app/src/own.egg-info/PKG-INFO", metadata("own", "1.0"))]);
    assert_eq!(sbom.packages.len(), 5);
    assert_eq!(origins(&sbom), ["own 1.0 folder", "snapshot 1.0 git"]);
}

#[test]
fn bundlers_checkouts_are_listed_as_from_git() {
    let rewritten = "Gem::Specification.new do |s|\n  s.name = \"pack\"\n  s.version = \"7.1\"\n";
    let computed = "Gem::Specification.new do |s|\n  s.version = File.read(\"VERSION\")\n";
    let sbom = complete([layer()
        .file("bundle/bundler/gems/frame-0a1b/pack/pack.gemspec", rewritten)
        .file("bundle/bundler/gems/frame-0a1b/test/sample/sample.gemspec", rewritten)
        .file("bundle/bundler/gems/own-0a1b/own.gemspec", computed)]);
    assert_eq!(releases(&sbom), ["own ?", "pack 7.1"]);
    assert_eq!(origins(&sbom), ["own ? git", "pack 7.1 git"]);
}

#[test]
fn composers_paths_branches_and_repositories_are_marked() {
    let (source, dist) = (json!({"type": "git"}), json!({"type": "zip"}));
    let mut packages = vec![
        json!({"name": "a/path", "version": "1.0", "dist": {"type": "path"}}),
        json!({"name": "a/branch", "version": "2.x-dev", "source": source, "dist": dist}),
        json!({"name": "a/tag", "version": "1.0", "source": source, "dist": dist}),
    ];
    let found = |packages: &[serde_json::Value]| {
        let list = json!({"packages": packages}).to_string();
        origins(&complete([layer().file("vendor/composer/installed.json", list)]))
    };
    assert_eq!(found(&packages), ["a/branch 2.x-dev git", "a/path 1.0 folder"]);
    packages.push(json!({"name": "a/public", "version": "1.0", "source": source, "dist": dist,
        "notification-url": "https://registry.example/downloads/"}));
    assert_eq!(found(&packages), ["a/branch 2.x-dev git", "a/path 1.0 folder", "a/tag 1.0 git"]);
}

#[test]
fn a_programs_own_crates_modules_and_projects_are_marked() {
    for (path, own, published) in [
        (program("uv"), "uv-cache", "tokio"),
        (program("kubectl"), "k8s.io/client-go", "github.com/spf13/cobra"),
        (built("dotnet").join("app/shop"), "shop", "Newtonsoft.Json"),
    ] {
        let sbom = scan_program("app", path);
        let is_marked = |name| package(&sbom, name).purl.ends_with("?installed_from=folder");
        assert_eq!([own, published].map(is_marked), [true, false], "{own}");
    }
}

#[test]
fn a_vendored_release_is_partial_if_its_main_module_was_not_copied() {
    let pip = scan(&format!("dir:{}", install(&["pip==24.2"]).display()), &[]);
    assert_eq!(marked(&pip, "partial"), ["setuptools 70.3.0 true"]);

    let list = "pymongo==4.0\nPyYAML==6.0\nattrs==20.1\njaraco.text==3.7\nsix==1.16\nidna==3.7";
    let modules =
        ["bson/__init__.py", "yaml/__init__.py", "attr/__init__.py", "jaraco/text.py", "six.py"];
    let image = || {
        let listed = layer().file("tool/_vendor/vendor.txt", list);
        modules.iter().fold(listed, |image, path| image.file(&format!("tool/_vendor/{path}"), ""))
    };
    assert_eq!(marked(&complete([image()]), "partial"), ["idna 3.7 true", "pymongo 4.0 true"]);
    // A module of an unknown name may be the one that seemed to be missing.
    let renamed = image().file("tool/_vendor/acme_idna_x.py", "");
    assert_eq!(marked(&complete([renamed]), "partial"), ["pymongo 4.0 true"]);
}
