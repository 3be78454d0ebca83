//! The kubelet's credential-provider plugins, which turn a cloud identity into a registry login.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, Instant};

use jiff::SignedDuration;
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::keyring::StoredLogin;
use super::{Credential, Credentials, Keyring, pattern};
use crate::image::Error;
use crate::image::manifest::{MAX_DOCUMENT_BYTES, parse_json};
use crate::image::registry::RUNTIME;

/// The kubelet gives a plugin the same time.
const TIMEOUT: Duration = Duration::from_mins(1);
const VERSIONS: [&str; 3] = ["v1", "v1beta1", "v1alpha1"];

/// The plugins of one `CredentialProviderConfig`. Each response says how it is to be cached.
#[derive(Debug)]
pub struct Providers {
    bin_folder: PathBuf,
    plugins: Vec<Plugin>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Config {
    api_version: String,
    providers: Vec<Plugin>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Plugin {
    name: String,
    api_version: String,
    match_images: Vec<String>,
    default_cache_duration: SignedDuration,
    #[serde(default)]
    args: Vec<String>,
    #[serde(default)]
    env: Vec<Variable>,
    /// Holds each response with its expiry. The key is a repository, a host, or "" for all images.
    #[serde(skip)]
    cache: Mutex<HashMap<String, (Instant, Keyring)>>,
}

/// An environment variable for a plugin. `Debug` leaves out the value, which may be a secret.
#[derive(Deserialize)]
struct Variable {
    name: String,
    value: String,
}

impl std::fmt::Debug for Variable {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.name)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Response {
    api_version: String,
    cache_key_type: CacheKey,
    cache_duration: Option<SignedDuration>,
    auth: Option<BTreeMap<String, StoredLogin>>,
}

#[derive(Deserialize)]
enum CacheKey {
    Image,
    Registry,
    Global,
}

impl Providers {
    /// Takes the kubelet's `--image-credential-provider-config` and `-bin-dir`.
    pub fn load(config: &Path, bin_folder: &Path) -> Result<Self, Error> {
        let invalid =
            |cause: String| Error::Configuration(format!("{}: {cause}", config.display()));
        let text = crate::text::read_file(config).map_err(Error::file(config))?;
        // Lines after the first quote the file, whose variables may be secrets.
        let Config { api_version, providers } = serde_saphyr::from_str(&text)
            .map_err(|error| invalid(error.to_string().lines().next().unwrap_or("").into()))?;
        let check_version = |version: &str, group| match version.strip_prefix(group) {
            Some(number) if VERSIONS.contains(&number) => Ok(()),
            _ => Err(invalid(format!("apiVersion {version} is not supported"))),
        };
        check_version(&api_version, "kubelet.config.k8s.io/")?;
        for Plugin { name, api_version, .. } in &providers {
            check_version(api_version, "credentialprovider.kubelet.k8s.io/")?;
            if name.contains('/') || !bin_folder.join(name).is_file() {
                return Err(invalid(format!("{} holds no plugin {name}", bin_folder.display())));
            }
        }
        Ok(Self { bin_folder: bin_folder.to_owned(), plugins: providers })
    }
}

impl Credentials for Providers {
    fn lookup(&self, repository: &str) -> Vec<Credential> {
        let serves = |plugin: &&Plugin| {
            plugin.match_images.iter().any(|image| pattern::matches(image, repository))
        };
        let answers = self.plugins.iter().filter(serves).flat_map(|plugin| {
            plugin.credentials(&self.bin_folder, repository).unwrap_or_else(|error| {
                tracing::warn!(plugin = plugin.name, %error, "a credential provider failed");
                Vec::new()
            })
        });
        answers.collect()
    }
}

impl Plugin {
    /// The lock is held while the plugin runs, so that a burst of pulls runs it once.
    fn credentials(&self, bin_folder: &Path, repository: &str) -> Result<Vec<Credential>, Error> {
        let host = pattern::split_path(repository).0;
        let mut cache = self.cache.lock();
        cache.retain(|_, (expiry, _)| Instant::now() < *expiry);
        if let Some((_, keyring)) = [repository, host, ""].iter().find_map(|&key| cache.get(key)) {
            return Ok(keyring.lookup(repository));
        }

        let run = async { tokio::time::timeout(TIMEOUT, self.run(bin_folder, repository)).await };
        let output = RUNTIME.block_on(run).map_err(|_| Error::TimedOut(self.name.clone()))??;
        let response: Response = parse_json("plugin's answer", &output)?;
        if response.api_version != self.api_version {
            let cause = "its apiVersion is not the request's".into();
            return Err(Error::Invalid { what: "plugin's answer", cause });
        }
        let mut keyring = Keyring::default();
        keyring.add(response.auth.unwrap_or_default())?;
        let found = keyring.lookup(repository);

        let key = match response.cache_key_type {
            CacheKey::Image => repository,
            CacheKey::Registry => host,
            CacheKey::Global => "",
        };
        let lifetime = response.cache_duration.unwrap_or(self.default_cache_duration);
        if let Some(expiry) = Instant::now().checked_add(lifetime.try_into().unwrap_or_default()) {
            cache.insert(key.to_owned(), (expiry, keyring));
        }
        Ok(found)
    }

    /// Runs the plugin. Its standard error is dropped, since it may hold secrets.
    async fn run(&self, bin_folder: &Path, repository: &str) -> Result<Vec<u8>, Error> {
        let program = bin_folder.join(&self.name);
        let mut child = tokio::process::Command::new(&program)
            .args(&self.args)
            .envs(self.env.iter().map(|variable| (&variable.name, &variable.value)))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .kill_on_drop(true)
            .spawn()
            .map_err(Error::file(&program))?;
        let request = json!({
            "apiVersion": self.api_version, "kind": "CredentialProviderRequest", "image": repository
        });
        if let Some(mut stdin) = child.stdin.take() {
            // A plugin may answer without reading.
            stdin.write_all(format!("{request}\n").as_bytes()).await.ok();
        }
        let mut output = Vec::new();
        if let Some(stdout) = child.stdout.take() {
            stdout.take(MAX_DOCUMENT_BYTES).read_to_end(&mut output).await?;
        }
        match child.wait().await? {
            status if status.success() => Ok(output),
            status => Err(Error::Configuration(format!("it ended with {status}"))),
        }
    }
}
