//! The flags that say how to reach an image.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, ensure};
use layerprint_scanner::http::Http;
use layerprint_scanner::image::credentials::Logins;
use layerprint_scanner::image::{
    self, Image, MirrorRule, Mirrors, Platform, Pull, Registries, Settings,
};

#[derive(clap::Args)]
pub struct ImageOptions {
    /// Which image of a multi-platform index [default: Linux on this machine's processor]
    #[arg(long, value_name = "OS/ARCH")]
    pub platform: Option<Platform>,
    #[command(flatten)]
    pub registry: RegistryOptions,
}

#[derive(clap::Args)]
pub struct RegistryOptions {
    /// Reach this registry without TLS; repeatable
    #[arg(long, value_name = "HOST[:PORT]", value_parser = host)]
    plain_http: Vec<String>,
    #[command(flatten)]
    pub http: HttpOptions,
    /// Try these mirrors first when pulling by digest; repeatable
    #[arg(long, value_name = "SOURCE=MIRROR,...")]
    pub mirror: Vec<MirrorRule>,
    /// Give up on a registry that is silent, or sends under 256 KiB, for this long
    #[arg(long, value_name = "SECONDS", default_value_t = Settings::default().timeout.as_secs(),
        value_parser = clap::value_parser!(u64).range(1..=86_400))]
    registry_timeout: u64,
}

#[derive(clap::Args)]
pub struct HttpOptions {
    /// Also trust the certificates in this PEM file, or folder of them, for every server; repeatable
    #[arg(long, value_name = "PATH")]
    ca_bundle: Vec<PathBuf>,
}

impl HttpOptions {
    pub fn http(&self) -> Result<Http, layerprint_scanner::http::Error> {
        Http::new(&self.ca_bundle)
    }
}

impl ImageOptions {
    /// `reference` is a registry reference, or has a scheme such as `oci:`.
    pub fn open(&self, reference: &str) -> anyhow::Result<Image> {
        self.open_for_platform(reference).with_context(|| match scheme_for(Path::new(reference)) {
            Some(scheme) => format!(
                "could not open {reference} (for the one on disk, write {scheme}:{reference})"
            ),
            None => format!("could not open {reference}"),
        })
    }

    fn open_for_platform(&self, reference: &str) -> anyhow::Result<Image> {
        let platform = self.platform.as_ref();
        let remote = reference.strip_prefix("docker://").unwrap_or(reference);
        let pull = || self.registry.registries()?.open(Pull { platform, ..as_user(remote) });
        let image = image::open_local(reference, platform).unwrap_or_else(pull)?;
        if let (Some(wanted), Some(found)) = (platform, &image.platform) {
            let runs = found.parse().is_ok_and(|found| wanted.runs(&found));
            ensure!(runs, "there is no image for {wanted}; there is: {found}");
        }
        Ok(image)
    }
}

impl RegistryOptions {
    /// Returns settings that refuse reserved addresses, as the operator needs for tenants' images.
    pub fn settings(&self) -> Settings {
        Settings {
            plain_http: self.plain_http.clone(),
            ca_bundles: self.http.ca_bundle.clone(),
            timeout: Duration::from_secs(self.registry_timeout),
            ..Settings::default()
        }
    }

    /// Returns a client without the address guard, because the user chose the references.
    pub fn registries(&self) -> Result<Registries, image::Error> {
        let settings =
            Settings { guard: false, max_retry_wait: Duration::from_mins(1), ..self.settings() };
        let registries = Registries::new(settings)?;
        registries.set_mirrors(Mirrors(self.mirror.clone()));
        Ok(registries)
    }
}

/// Returns a pull that uses the user's Docker and Podman credentials.
pub fn as_user(reference: &str) -> Pull<'_> {
    Pull::new(reference, &Logins)
}

/// Returns the scheme to suggest for a path on disk. A bare path is never read, since a folder
/// called `nginx` must not stand in for that image.
fn scheme_for(path: &Path) -> Option<&'static str> {
    match path.metadata().ok()? {
        found if !found.is_dir() => Some("docker-archive"),
        _ if path.join("oci-layout").exists() => Some("oci"),
        _ => Some("dir"),
    }
}

fn host(text: &str) -> Result<String, &'static str> {
    let host = text.strip_prefix("http://").unwrap_or(text).trim_end_matches('/');
    if host.is_empty() || host.contains(['/', ' ', ',']) {
        return Err("expected one host as images name it, such as localhost:5000");
    }
    Ok(host.to_owned())
}
