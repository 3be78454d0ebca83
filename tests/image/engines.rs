//! Images from standard input, and from stand-ins for Docker and Podman.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixListener;
use std::process::{Command, Stdio};

use serde_json::json;
use tempfile::TempDir;

use super::local::docker_save;
use super::{assert_refused, scan_command};
use crate::support::documents::node_modules;
use crate::support::feeds::{Folder, advisory};
use crate::support::triage::write;
use crate::support::{LayerBuilder, gzip, run, sha256};

/// An archive, and the digest of its layer.
fn saved() -> (Vec<u8>, String) {
    let layer = LayerBuilder::default().file("hello", "contents").tar();
    (docker_save(&layer, &sha256(&layer)), sha256(&layer))
}

/// Returns a scan command that can find programs and sockets only in `folder`.
fn scan_within(folder: &TempDir, reference: &str) -> Command {
    let socket = format!("unix://{}/engine.sock", folder.path().display());
    let mut command = scan_command(&[reference]);
    command.env("PATH", folder.path()).env("DOCKER_HOST", &socket).env("CONTAINER_HOST", &socket);
    command
}

#[test]
fn an_archive_is_read_from_standard_input_plain_or_gzipped() {
    let ((archive, layer), file) = (saved(), tempfile::NamedTempFile::new().unwrap());
    for bytes in [gzip(&archive), archive] {
        fs::write(&file, bytes).unwrap();
        let stdin = file.reopen().unwrap();
        assert!(run(scan_command(&["docker-archive:-"]).stdin(stdin)).success().contains(&layer));
    }
    assert_refused(&["docker-archive:-"], "it is empty");
}

#[test]
fn an_engines_command_saves_the_image_or_says_why_not() {
    let ((archive, layer), folder) = (saved(), TempDir::new().unwrap());
    fs::write(folder.path().join("saved"), archive).unwrap();
    let script = "#!/bin/sh\n[ \"$*\" = 'image save -- app:latest' ] && exec /bin/cat \"$PATH/saved\"\n\
        echo \"No such image: $4\" >&2; exit 1\n";
    for engine in ["docker", "podman"] {
        fs::write(folder.path().join(engine), script).unwrap();
        fs::set_permissions(folder.path().join(engine), fs::Permissions::from_mode(0o755)).unwrap();
        assert!(
            run(&mut scan_within(&folder, &format!("{engine}:app"))).success().contains(&layer)
        );
        run(&mut scan_within(&folder, &format!("{engine}:app:2")))
            .fails_with(&format!("{engine} did not give the image: No such image: app:2"));
    }
}

#[test]
fn without_the_command_the_engines_socket_is_asked() {
    let ((archive, layer), folder) = (saved(), TempDir::new().unwrap());
    run(&mut scan_within(&folder, "docker:app")).fails_with("its command is not installed");

    let listener = UnixListener::bind(folder.path().join("engine.sock")).unwrap();
    std::thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let lines = BufReader::new(&client).lines().map_while(Result::ok);
            let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let (status, body) = match head[0].as_str() {
                "GET /images/get?names=team%2Fapp%3A1 HTTP/1.1" => (200, &archive[..]),
                _ => (404, &br#"{"message": "No such image"}"#[..]),
            };
            write!(client, "HTTP/1.1 {status} X\r\nContent-Length: {}\r\n\r\n", body.len())
                .unwrap();
            client.write_all(body).unwrap();
        }
    });
    assert!(run(&mut scan_within(&folder, "docker:team/app:1")).success().contains(&layer));
    run(&mut scan_within(&folder, "podman:other")).fails_with("No such image");
}

#[test]
fn an_unknown_scheme_is_refused_with_the_list_of_sources() {
    for reference in ["cyclonedx:bom.json", "containerd:app", "tar:/tmp/app"] {
        let opened =
            layerprint_scanner::image::open_local(reference, None).expect("no registry is asked");
        assert!(opened.unwrap_err().to_string().contains("the sources are a registry's"));
    }
}

#[test]
fn an_engine_over_tcp_is_asked_with_the_certificates_that_the_environment_names() {
    let ((archive, layer), folder) = (saved(), TempDir::new().unwrap());
    let request = "req -x509 -nodes -days 2 -newkey ed25519 -subj /CN=engine \
        -addext subjectAltName=IP:127.0.0.1";
    for (key, certificate) in [("engine.key", "ca.pem"), ("key.pem", "cert.pem")] {
        let mut openssl = Command::new("openssl");
        openssl.args(request.split(' ')).args(["-keyout", key, "-out", certificate]);
        run(openssl.current_dir(&folder)).success();
    }
    // In this mode OpenSSL answers with the file that the request's path names.
    let head = format!("HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n", archive.len());
    fs::create_dir(folder.path().join("images")).unwrap();
    let answer = folder.path().join("images/get?names=app%3A1");
    fs::write(answer, [head.as_bytes(), &archive].concat()).unwrap();
    let serve = "s_server -accept 127.0.0.1:0 -HTTP -key engine.key -cert ca.pem -Verify 1 \
        -verify_return_error -CAfile cert.pem";
    let mut openssl = Command::new("openssl");
    openssl
        .args(serve.split(' '))
        .current_dir(&folder)
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    let mut engine = openssl.spawn().unwrap();
    let mut lines = BufReader::new(engine.stdout.take().unwrap()).lines().map_while(Result::ok);
    let host = lines.find_map(|line| Some(format!("tcp://{}", line.strip_prefix("ACCEPT ")?)));

    let scan = |variable| {
        let mut command = scan_within(&folder, "docker:app:1");
        command.env("DOCKER_HOST", host.as_ref().unwrap()).env("DOCKER_TLS_VERIFY", "1");
        run(command.env_remove("DOCKER_CERT_PATH").env(variable, folder.path()))
    };
    let admitted = [scan("DOCKER_CERT_PATH"), scan("DOCKER_CONFIG")];
    fs::rename(folder.path().join("cert.pem"), folder.path().join("ca.pem")).unwrap();
    let distrustful = scan("DOCKER_CERT_PATH");
    engine.kill().and_then(|()| engine.wait()).unwrap();

    for result in admitted {
        assert!(result.success().contains(&layer));
    }
    distrustful.fails_with("certificate");
}

#[test]
fn a_saved_image_is_named_by_its_tags() {
    let (folder, layer) = (TempDir::new().unwrap(), node_modules(&["a@1.0.0"]).tar());
    let feed = Folder::of("npm", &[advisory("TEST-1", "npm", "a", "introduced=0 fixed=2.0.0")]);
    let archive = write(&folder, "saved", docker_save(&layer, &sha256(&layer)));
    for (product, code) in [("pkg:oci/app?tag=1", 0), ("pkg:docker/app@1", 0), ("app:2", 3)] {
        let said = json!({"vulnerability": "TEST-1", "products": [product], "status": "fixed"});
        let vex = write(&folder, "vex", json!({"statements": [said]}).to_string());
        let mut command = scan_command(&[&format!("docker-archive:{}", archive.display())]);
        command.args(["--fail-on", "vulnerability", "--advisories"]).arg(feed.path());
        assert_eq!(run(command.arg("--vex").arg(vex)).code, Some(code), "{product}");
    }
}
