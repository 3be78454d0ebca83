//! Reads pull secrets, afresh for each scan. None is kept, so none can serve another namespace.

use k8s_openapi::api::core::v1::Secret;
use layerprint_scanner::image::credentials::Keyring;

use crate::operator::{Context, Error, SecretName};

/// The registry credentials for one scan.
pub struct PullCredentials {
    pub tenant: Keyring,
    /// These are the administrator's credentials, which stand in for those of the kubelet.
    pub own: Keyring,
    /// Each entry says why one of the tenant's secrets was skipped.
    unusable: Vec<String>,
}

impl PullCredentials {
    /// Reads the pull secrets. Like the kubelet, it skips one that is missing or malformed.
    pub async fn gather(
        context: &Context,
        namespace: &str,
        names: &[String],
    ) -> Result<Self, Error> {
        let (mut tenant, mut unusable) = (Keyring::default(), Vec::new());
        if context.config.read_pull_secrets {
            for name in names {
                let problem = add_secret(context, namespace, name, &mut tenant).await?;
                unusable.extend(problem.map(|problem| format!("pull secret {name} {problem}")));
            }
        } else if !names.is_empty() {
            unusable.push("the operator is set not to read pull secrets".into());
        }
        Ok(Self { tenant, own: own_keyring(context).await?, unusable })
    }

    pub fn remark(&self) -> Option<String> {
        (!self.unusable.is_empty()).then(|| self.unusable.join("; "))
    }
}

pub async fn own_keyring(context: &Context) -> Result<Keyring, Error> {
    let mut keyring = Keyring::default();
    for SecretName { namespace, name } in &context.config.own_secrets {
        if let Some(problem) = add_secret(context, namespace, name, &mut keyring).await? {
            tracing::warn!("pull secret {namespace}/{name} {problem}");
        }
    }
    for path in &context.config.own_secret_files {
        let bytes = tokio::fs::read(path).await.map_err(layerprint_scanner::image::Error::from);
        if let Err(error) = bytes.and_then(|bytes| keyring.add_docker_config_json(&bytes)) {
            tracing::warn!(path = %path.display(), %error, "could not use a pull secret");
        }
    }
    Ok(keyring)
}

/// Returns what is wrong with the Secret, in words that never quote it.
async fn add_secret(
    context: &Context,
    namespace: &str,
    name: &str,
    keyring: &mut Keyring,
) -> Result<Option<&'static str>, Error> {
    let secret = match context.api::<Secret>(namespace).get_opt(name).await {
        Ok(Some(secret)) => secret,
        Ok(None) => return Ok(Some("does not exist")),
        Err(kube::Error::Api(status)) if status.is_forbidden() => {
            return Ok(Some("may not be read by the operator"));
        }
        Err(error) => return Err(error.into()),
    };
    let data = secret.data.unwrap_or_default();
    let field = |key: &str| data.get(key).map_or(&[][..], |bytes| &bytes.0);
    let added = match secret.type_.as_deref() {
        Some("kubernetes.io/dockerconfigjson") => {
            keyring.add_docker_config_json(field(".dockerconfigjson"))
        }
        Some("kubernetes.io/dockercfg") => keyring.add_dockercfg(field(".dockercfg")),
        _ => return Ok(Some("is not of type kubernetes.io/dockerconfigjson")),
    };
    Ok(added.err().map(|_| "is malformed"))
}
