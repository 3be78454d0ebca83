//! Databases that rpm really wrote.

use std::fs;

use layerprint_scanner::inventory::Ecosystem;

use crate::support::contents::{
    Rpm, complete, layer, owned_files, parent, releases, rpm_database, rpm_root, scan_layers,
    sorted,
};
use crate::support::{TestImage, layerprint, package, run, scan};

const DATABASES: [(&str, &str); 3] =
    [("sqlite", "rpmdb.sqlite"), ("ndb", "Packages.db"), ("bdb", "Packages")];

fn database(backend: &str, name: &str) -> (Vec<u8>, Vec<String>) {
    let folder = rpm_root(backend);
    let listed = fs::read_to_string(folder.join("listed.txt")).expect("rpm listed its packages");
    let bytes = fs::read(folder.join("root/var/lib/rpm").join(name)).expect("rpm wrote a database");
    (bytes, sorted(listed.lines().map(str::to_owned)))
}

#[test]
fn every_kind_of_database_in_every_place_gives_what_rpm_lists() {
    for (backend, name) in DATABASES {
        let (bytes, listed) = database(backend, name);
        assert!(listed.len() > 30);
        for folder in ["var/lib/rpm", "usr/lib/sysimage/rpm", "usr/share/rpm"] {
            let image = || layer().file(&format!("{folder}/{name}"), &bytes);
            assert_eq!(releases(&complete([image()])), listed, "{folder}/{name}");
            let image = image().file("usr/bin/greeter", "").file("etc/os-release", "");
            assert_eq!(owned_files(image, "greeter"), ["etc/os-release*", "usr/bin/greeter"]);
        }
    }
}

#[test]
fn a_database_with_two_names_lists_its_packages_once() {
    let (bytes, listed) = database("sqlite", "rpmdb.sqlite");
    let path = "usr/share/rpm/rpmdb.sqlite";
    let image = layer().file(path, bytes).hard_link("usr/lib/sysimage/rpm/rpmdb.sqlite", path);
    assert_eq!(releases(&complete([image.symlink("var/lib/rpm", "/usr/share/rpm")])), listed);
}

#[test]
fn an_rpm_has_its_epoch_as_a_qualifier_and_owns_the_distribution_inside_it() {
    let sbom = scan(&format!("dir:{}", rpm_root("sqlite").join("root").display()), &[]);
    let greeter = package(&sbom, "greeter");
    let qualifiers = "distro=almalinux-9.4&epoch=2&upstream=greeter-1.4-3.el9.src.rpm";
    let arch = std::env::consts::ARCH;
    assert_eq!(
        greeter.purl,
        format!("pkg:rpm/almalinux/greeter@1.4-3.el9?arch={arch}&{qualifiers}")
    );
    assert_eq!(greeter.licenses, ["Apache-2.0 WITH LLVM-exception"]);

    let source = package(&sbom, "python3-requests").source.as_ref().unwrap();
    assert_eq!((source.name.as_str(), source.version.as_deref()), ("greeter", Some("2:1.4-3.el9")));
    let requests = package(&sbom, "requests");
    assert_eq!((requests.ecosystem, requests.owned_by_os), (Ecosystem::Pypi, true));
    assert_eq!(parent(&sbom, requests), Some("python3-requests"));
}

#[test]
fn a_damaged_header_is_reported_and_loses_no_other_package() {
    for (backend, name) in DATABASES {
        let (mut bytes, listed) = database(backend, name);
        let name_in_store = b"C\0python3-requests\0";
        let starts: Vec<_> = memchr::memmem::find_iter(&bytes, name_in_store).collect();
        for start in starts {
            bytes[start + 2] = 0xff;
        }
        let sbom = scan_layers([layer().file(&format!("var/lib/rpm/{name}"), bytes)]);
        assert_eq!(sbom.problems[0].path, format!("/var/lib/rpm/{name}"));
        assert_eq!(sbom.packages.len(), listed.len() - 1);
    }
}

#[test]
fn a_truncated_database_is_reported() {
    for (backend, name) in DATABASES {
        let (bytes, _) = database(backend, name);
        let sbom =
            scan_layers([layer().file(&format!("var/lib/rpm/{name}"), &bytes[..bytes.len() / 2])]);
        assert_eq!(sbom.problems.len(), 1, "{name}");
    }
}

#[test]
fn a_schema_that_computes_its_rows_is_refused() {
    for schema in [
        "CREATE VIEW Packages AS WITH RECURSIVE n(blob) AS (SELECT 1 UNION ALL SELECT 1 FROM n) \
         SELECT blob FROM n WHERE blob = 2",
        "CREATE TABLE Packages (n, blob AS (zeroblob(n))); INSERT INTO Packages VALUES (1000)",
    ] {
        let file = tempfile::NamedTempFile::new().unwrap();
        rusqlite::Connection::open(file.path()).unwrap().execute_batch(schema).unwrap();
        let sbom =
            scan_layers([layer().file("var/lib/rpm/rpmdb.sqlite", fs::read(file.path()).unwrap())]);
        assert!(sbom.problems[0].cause.starts_with("invalid database"), "{:?}", sbom.problems);
    }
}

#[test]
fn a_scan_without_room_for_temporary_files_fails_and_caches_nothing() {
    let (bytes, listed) = database("sqlite", "rpmdb.sqlite");
    let image = TestImage::new([layer().file("var/lib/rpm/rpmdb.sqlite", bytes)]);
    let home = tempfile::tempdir().unwrap();
    let mut command = layerprint();
    command.args(["scan", "-o", "json", &image.reference()]).env("HOME", home.path());
    run(command.env("TMPDIR", home.path().join("missing"))).fails_with("TMPDIR");
    let sbom = run(command.env("TMPDIR", home.path())).success();
    assert_eq!(releases(&serde_json::from_str(&sbom).unwrap()), listed);
}

/// A database, and its log after each of two transactions. `is_merged` says whether the table with
/// its first 200 packages was checkpointed before them.
fn database_with_log(is_merged: bool) -> (Vec<u8>, [Vec<u8>; 2]) {
    let folder = tempfile::tempdir().unwrap();
    let (path, source) = (folder.path().join("rpmdb.sqlite"), folder.path().join("source"));
    let names: Vec<_> = (1..=202).map(|number| format!("p{number}")).collect();
    // Every other header needs overflow pages.
    let long = "x".repeat(9000);
    let requires = [&[][..], &[long.as_str()]];
    let rpms = names.iter().zip(requires.into_iter().cycle());
    let rpms = rpms.map(|(name, requires)| Rpm { name, requires, ..Rpm::default() });
    fs::write(&source, rpm_database(&rpms.collect::<Vec<_>>())).unwrap();

    let database = rusqlite::Connection::open(&path).unwrap();
    let run = |sql: &str| database.execute_batch(sql).unwrap();
    run("PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = 0; PRAGMA synchronous = OFF");
    run(&format!("ATTACH '{}' AS source", source.display()));
    run("CREATE TABLE main.Packages (hnum INTEGER PRIMARY KEY AUTOINCREMENT, blob BLOB NOT NULL)");
    let copy = "INSERT INTO main.Packages SELECT * FROM source.Packages WHERE hnum";
    run(&format!("{copy} <= 200"));
    if is_merged {
        // The log starts again, and keeps its old frames behind the new ones.
        run("PRAGMA main.wal_checkpoint(RESTART)");
    }
    let logs = [(201, 7), (202, 100)].map(|(added, removed)| {
        run(&format!(
            "BEGIN; {copy} = {added}; DELETE FROM main.Packages WHERE hnum = {removed}; COMMIT"
        ));
        fs::read(folder.path().join("rpmdb.sqlite-wal")).unwrap()
    });
    (fs::read(path).unwrap(), logs)
}

fn packages_up_to(last: u32, removed: &[u32]) -> Vec<String> {
    sorted((1..=last).filter(|it| !removed.contains(it)).map(|it| format!("p{it} 1-1")))
}

const DATABASE: &str = "var/lib/rpm/rpmdb.sqlite";
const LOG: &str = "var/lib/rpm/rpmdb.sqlite-wal";

#[test]
fn a_write_ahead_log_is_applied_in_whichever_layer_it_comes() {
    for is_merged in [true, false] {
        let (database, [_, log]) = database_with_log(is_merged);
        let expected = packages_up_to(202, &[7, 100]);
        let base = || layer().file(DATABASE, &database);
        assert_eq!(releases(&complete([base().file(LOG, &log)])), expected);
        assert_eq!(releases(&complete([base(), layer().file(LOG, &log)])), expected);

        let removed = layer().file("var/lib/rpm/.wh.rpmdb.sqlite-wal", "");
        let sbom = scan_layers([base().file(LOG, &log), removed]);
        let expected = if is_merged { (200, 0) } else { (0, 1) };
        assert_eq!((sbom.packages.len(), sbom.problems.len()), expected);
    }
}

#[test]
fn a_log_ends_at_its_last_sound_commit() {
    let (database, [first, log]) = database_with_log(true);
    let second_starts = first.iter().zip(&log).position(|(a, b)| a != b).unwrap();
    let flipped = |at: usize| {
        let mut log = log.clone();
        log[at] ^= 1;
        log
    };
    let first_frames_salt = 40;
    for (log, expected) in [
        (log[..second_starts + 5000].to_vec(), packages_up_to(201, &[7])),
        (flipped(second_starts + 100), packages_up_to(201, &[7])),
        (flipped(first_frames_salt), packages_up_to(200, &[])),
    ] {
        assert_eq!(
            releases(&complete([layer().file(DATABASE, &database).file(LOG, log)])),
            expected
        );
    }
}

#[test]
fn a_log_without_its_own_database_is_reported() {
    let (_, [_, log]) = database_with_log(true);
    let (other, _) = database_with_log(false);
    for base in [layer(), layer().file(DATABASE, other)] {
        assert_eq!(scan_layers([base.file(LOG, &log)]).problems[0].path, format!("/{LOG}"));
    }
}
