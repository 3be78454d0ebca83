//! The credentials that `docker login` and `podman login` stored for the user.

use std::env;
use std::path::PathBuf;

use docker_credential::{CredentialRetrievalError as Failure, DockerCredential};

use super::{Credential, Credentials, Keyring, pattern};
use crate::text::read_file;

/// `docker login` and its credential helpers know Docker Hub by this name.
const HUB_SERVER: &str = "https://index.docker.io/v1/";
/// Azure's registry, the one that issues identity tokens, takes them as this user's password.
const IDENTITY_TOKEN_USER: &str = "00000000-0000-0000-0000-000000000000";

/// The user's stored logins. A lookup runs whichever credential helper the files name, so only the
/// command line may use this.
pub struct Logins;

impl Credentials for Logins {
    fn lookup(&self, repository: &str) -> Vec<Credential> {
        let mut found = Vec::new();
        for path in files() {
            let Ok(bytes) = read_file(&path).map(String::into_bytes) else { continue };
            match for_host(&bytes, pattern::split_path(repository).0) {
                Ok(credential) => found.extend(credential),
                Err(cause) => tracing::warn!("ignoring the login in {}: {cause}", path.display()),
            }
            // Podman also keeps logins for single repositories.
            let mut keyring = Keyring::default();
            if keyring.add_docker_config_json(&bytes).is_ok() {
                found.extend(keyring.lookup(repository));
            }
        }
        found
    }
}

fn files() -> impl Iterator<Item = PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let at_home = |folder| Some(dirs::home_dir()?.join(folder));
    let docker = variable("DOCKER_CONFIG").or_else(|| at_home(".docker"));
    let podman = [variable("XDG_RUNTIME_DIR"), variable("XDG_CONFIG_HOME").or(at_home(".config"))];
    (variable("REGISTRY_AUTH_FILE").into_iter())
        .chain(docker.map(|folder| folder.join("config.json")))
        .chain(podman.into_iter().flatten().map(|folder| folder.join("containers/auth.json")))
}

/// A helper's output stays out of the error, as it may hold a secret.
fn for_host(config: &[u8], host: &str) -> Result<Option<Credential>, String> {
    let server = if host == "docker.io" { HUB_SERVER } else { host };
    match docker_credential::get_credential_from_reader(config, server) {
        Ok(DockerCredential::UsernamePassword(username, password)) => {
            Ok(Some(Credential { username, password }))
        }
        Ok(DockerCredential::IdentityToken(password)) => {
            Ok(Some(Credential { username: IDENTITY_TOKEN_USER.into(), password }))
        }
        Err(Failure::NoCredentialConfigured) => Ok(None),
        Err(Failure::HelperFailure { stdout, .. }) if stdout.contains("not found") => Ok(None),
        Err(Failure::HelperFailure { helper, .. }) => Err(format!("{helper} failed")),
        Err(Failure::HelperCommunicationError) => Err("its helper could not be run".into()),
        Err(Failure::ConfigReadError) => Err("the file is malformed".into()),
        Err(other) => Err(other.to_string()),
    }
}
