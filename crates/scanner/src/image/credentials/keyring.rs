//! Pull secrets, read by the kubelet's rules. Credential helpers that they name are never run.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use serde::Deserialize;

use super::{Credential, Credentials, pattern};
use crate::image::Error;
use crate::image::manifest::parse_json;

/// Credentials from pull secrets, by normalised key and then in the order that they were added.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Keyring(BTreeMap<String, Vec<Credential>>);

/// One entry of a Docker config's `auths`. The aliases exist because Go matches JSON fields in any
/// case, and some tools write them capitalised.
#[derive(Deserialize)]
pub(super) struct StoredLogin {
    #[serde(alias = "Username")]
    username: Option<String>,
    #[serde(alias = "Password")]
    password: Option<String>,
    #[serde(alias = "Auth")]
    auth: Option<String>,
}

impl Keyring {
    /// Adds the `.dockerconfigjson` of a Secret. On an error nothing is added.
    pub fn add_docker_config_json(&mut self, bytes: &[u8]) -> Result<(), Error> {
        #[derive(Deserialize)]
        struct Config {
            #[serde(alias = "Auths")]
            auths: Option<BTreeMap<String, StoredLogin>>,
        }
        self.add(parse_json::<Config>("pull secret", bytes)?.auths.unwrap_or_default())
    }

    /// Adds the `.dockercfg` of a Secret of the legacy type. On an error nothing is added.
    pub fn add_dockercfg(&mut self, bytes: &[u8]) -> Result<(), Error> {
        self.add(parse_json("pull secret", bytes)?)
    }

    pub(super) fn add(&mut self, entries: BTreeMap<String, StoredLogin>) -> Result<(), Error> {
        let decoded = entries.into_iter().map(|(key, entry)| Ok((key, entry.credential()?)));
        for (key, credential) in decoded.collect::<Result<Vec<_>, Error>>()? {
            if !credential.username.is_empty() || !credential.password.is_empty() {
                self.0.entry(pattern::normalise(&key)).or_default().push(credential);
            }
        }
        Ok(())
    }
}

impl StoredLogin {
    fn credential(self) -> Result<Credential, Error> {
        let Some(auth) = self.auth.filter(|auth| !auth.is_empty()) else {
            let (username, password) = (self.username, self.password);
            return Ok(Credential {
                username: username.unwrap_or_default(),
                password: password.unwrap_or_default(),
            });
        };
        // The `base64` command wraps its lines, and Go's decoder accepts that.
        let decoded = BASE64_STANDARD_NO_PAD.decode(auth.replace(['\r', '\n', '='], "")).ok();
        let text = decoded.and_then(|bytes| String::from_utf8(bytes).ok()).unwrap_or_default();
        let (username, password) = text.split_once(':').ok_or_else(|| Error::Invalid {
            what: "pull secret",
            cause: "an auth field is not the base64 of USER:PASSWORD".into(),
        })?;
        Ok(Credential { username: username.into(), password: password.into() })
    }
}

impl Credentials for Keyring {
    /// Reverse lexical order puts longer paths before shorter, and names before wildcards.
    fn lookup(&self, repository: &str) -> Vec<Credential> {
        let matching = self.0.iter().rev().filter(|(key, _)| pattern::matches(key, repository));
        let found: Vec<_> = matching.flat_map(|(_, credentials)| credentials).cloned().collect();
        if found.is_empty() && repository.starts_with("docker.io/") {
            return self.0.get("index.docker.io").cloned().unwrap_or_default();
        }
        found
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::{Credentials, Keyring};

    fn users(keyring: &Keyring, repository: &str) -> Vec<String> {
        keyring.lookup(repository).into_iter().map(|found| found.username).collect()
    }

    fn keyring(secrets: &[serde_json::Value]) -> Keyring {
        let mut keyring = Keyring::default();
        for auths in secrets {
            keyring.add_docker_config_json(json!({"auths": auths}).to_string().as_bytes()).unwrap();
        }
        keyring
    }

    #[test]
    fn every_match_is_tried_from_the_most_specific_and_in_the_order_of_secrets() {
        let keyring = keyring(&[
            json!({"*.test": {"username": "wild"}, "a.test": {"username": "first"}}),
            json!({"https://a.test": {"username": "second"}, "a.test/team": {"username": "team"}}),
        ]);
        assert_eq!(users(&keyring, "a.test/team/app"), ["team", "first", "second", "wild"]);
        assert!(users(&keyring, "b.example/team/app").is_empty());
    }

    #[test]
    fn the_legacy_hub_key_serves_docker_hub_alone() {
        let keyring = keyring(&[json!({"https://index.docker.io/v1/": {"username": "hub"}})]);
        assert_eq!(users(&keyring, "docker.io/library/nginx"), ["hub"]);
        assert!(users(&keyring, "a.test/library/nginx").is_empty());
    }

    #[test]
    fn auth_overrides_the_other_fields_and_its_password_may_hold_colons() {
        let mut keyring = Keyring::default();
        keyring.add_dockercfg(br#"{"a.test": {"username": "x", "auth": "dTpw\nOnE="}}"#).unwrap();
        let found = &keyring.lookup("a.test/app")[0];
        assert_eq!((found.username.as_str(), found.password.as_str()), ("u", "p:q"));
    }

    #[test]
    fn a_malformed_secret_is_refused_without_being_quoted() {
        for secret in [r#"{"auths": "hunter2"}"#, r#"{"auths": {"a": {"auth": "hunter2"}}}"#] {
            let error = Keyring::default().add_docker_config_json(secret.as_bytes()).unwrap_err();
            assert!(!format!("{error} {error:?}").contains("hunter2"));
        }
    }
}
