//! Reaching images: on disk and in real registries, with good and bad input.

mod artifact;
mod challenges;
mod credentials;
mod engines;
mod faults;
mod guards;
mod local;
mod own_image;
mod platforms;
mod pulls;
mod rate_limits;
mod trust;

use layerprint_scanner::image::credentials::Keyring;
use layerprint_scanner::image::{Error, Image, Pull, Registries, Settings};
use layerprint_scanner::layer::{Budget, LayerCache, Node};
use layerprint_scanner::scan::{self, Silent, with_file_tree};

use crate::support::{LayerBuilder, Run, TestImage, layerprint, run};

/// Builds an image of one layer, with one file called `file`.
fn image_of(file: &str) -> TestImage {
    TestImage::new([LayerBuilder::default().file(file, "contents")])
}

/// Builds an image of one layer, with a file `noise` that does not compress.
fn noisy_image(bytes: usize) -> TestImage {
    let mut noise = vec![0; bytes];
    fastrand::Rng::with_seed(7).fill(&mut noise);
    TestImage::from_blobs([LayerBuilder::default().file("noise", noise).tar()])
}

/// Returns settings with the operator's guards, which allow plain HTTP to `hosts`.
fn settings(hosts: &[&str]) -> Settings {
    Settings { plain_http: hosts.iter().map(|&host| host.into()).collect(), ..Settings::default() }
}

fn registries(settings: Settings) -> Registries {
    Registries::new(settings).expect("the settings are valid")
}

fn keyring(docker_config: &str) -> Keyring {
    let mut keyring = Keyring::default();
    keyring.add_docker_config_json(docker_config.as_bytes()).expect("the secret is valid");
    keyring
}

fn open(registries: &Registries, reference: &str) -> Result<Image, Error> {
    registries.open(Pull::new(reference, &Keyring::default()))
}

/// Every path in the image.
fn paths(image: &Image, cache: Option<&LayerCache>) -> Result<Vec<String>, scan::Error> {
    with_file_tree(image, cache, &Silent, &Budget::default(), |tree| {
        tree.root().descendants().map(Node::path).collect()
    })
}

fn pull(registries: &Registries, reference: &str) -> Result<Vec<String>, scan::Error> {
    paths(&open(registries, reference)?, None)
}

fn scan_command(arguments: &[&str]) -> std::process::Command {
    let mut command = layerprint();
    command.args(["scan", "--no-cache", "-o", "json"]).args(arguments);
    for variable in ["http_proxy", "https_proxy", "all_proxy", "no_proxy"] {
        command.env_remove(variable).env_remove(variable.to_uppercase());
    }
    command
}

/// Asserts that the scan fails, names `cause` and prints no SBOM.
#[track_caller]
fn assert_refused(arguments: &[&str], cause: &str) {
    let result: Run = run(&mut scan_command(arguments));
    assert_eq!(result.stdout, "");
    result.fails_with(cause);
}
