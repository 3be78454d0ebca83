//! Decides which server certificates are accepted.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::{fs, io};

use itertools::Itertools;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{CryptoProvider, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, SignatureScheme};
use rustls_platform_verifier::Verifier;

use crate::text::decode;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("could not read the CA bundle {}: {}", .0.display(), .1)]
    Unreadable(PathBuf, io::Error),
    #[error("{} holds a damaged certificate", .0.display())]
    Damaged(PathBuf),
    #[error("{} holds no PEM certificate", .0.display())]
    Empty(PathBuf),
    #[error("could not use the private key {}: {}", .0.display(), .1)]
    Key(PathBuf, String),
}

/// A certificate verifier that trusts the user's CA bundles as well as the system's CAs.
#[derive(Debug, Default)]
pub(super) struct Trust {
    bundled: Vec<CertificateDer<'static>>,
    /// This certificate is presented to servers that ask for a client certificate.
    identity: Option<Arc<CertifiedKey>>,
    /// Loading the system's CAs is slow, so it waits for the first handshake.
    verifier: OnceLock<Result<Verifier, rustls::Error>>,
}

impl Trust {
    pub fn read(paths: &[PathBuf]) -> Result<Self, Error> {
        let bundled = paths.iter().map(|path| read_bundle(path)).flatten_ok().try_collect()?;
        Ok(Self { bundled, ..Self::default() })
    }

    pub fn with_identity(self, certificate: &Path, key: &Path) -> Result<Self, Error> {
        crate::tls::install_provider();
        let unusable = |cause: String| Error::Key(key.to_owned(), cause);
        let der = PrivateKeyDer::from_pem_file(key).map_err(|error| unusable(error.to_string()))?;
        let identity = CertifiedKey::from_der(read_bundle(certificate)?, der, provider());
        let identity = identity.map_err(|error| unusable(error.to_string()))?;
        Ok(Self { identity: Some(identity.into()), ..self })
    }

    pub fn config(self: &Arc<Self>) -> ClientConfig {
        crate::tls::install_provider();
        let verifier = Arc::clone(self);
        let builder = ClientConfig::builder_with_provider(Arc::clone(provider()))
            .with_safe_default_protocol_versions()
            .expect("ring has ciphers for every version")
            .dangerous()
            .with_custom_certificate_verifier(verifier);
        match self.identity.clone() {
            Some(key) => builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(key))),
            None => builder.with_no_client_auth(),
        }
    }
}

/// Reads the certificates in a PEM file, or in a folder such as a mounted `ConfigMap`.
fn read_bundle(path: &Path) -> Result<Vec<CertificateDer<'static>>, Error> {
    let files: Vec<PathBuf> = match fs::read_dir(path) {
        Ok(entries) => {
            entries.flatten().map(|entry| entry.path()).filter(|file| file.is_file()).collect()
        }
        Err(_) => vec![path.to_owned()],
    };
    let mut certificates = Vec::new();
    for file in files {
        let bytes = fs::read(&file).map_err(|cause| Error::Unreadable(file.clone(), cause))?;
        // A folder may also hold files that are not text.
        let bytes = decode(bytes.clone()).map_or(bytes, String::into_bytes);
        for der in CertificateDer::pem_slice_iter(&bytes) {
            let der =
                der.ok().filter(|der| rustls::RootCertStore::empty().add(der.clone()).is_ok());
            certificates.push(der.ok_or_else(|| Error::Damaged(file.clone()))?);
        }
    }
    if certificates.is_empty() { Err(Error::Empty(path.to_owned())) } else { Ok(certificates) }
}

fn provider() -> &'static Arc<CryptoProvider> {
    CryptoProvider::get_default().expect("it is installed before any client is configured")
}

impl ServerCertVerifier for Trust {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp_response: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let load = || Verifier::new_with_extra_roots(self.bundled.clone(), Arc::clone(provider()));
        let verifier = self.verifier.get_or_init(load).as_ref().map_err(Clone::clone)?;
        match verifier.verify_server_cert(certificate, intermediates, name, ocsp_response, now) {
            // `openssl req -x509` marks a self-signed certificate as a CA, which webpki refuses for
            // a server. It has checked the dates by then, so only the name is left to check.
            Err(rustls::Error::InvalidCertificate(CertificateError::Other(cause)))
                if cause.0.downcast_ref() == Some(&webpki::Error::CaUsedAsEndEntity) =>
            {
                if !self.bundled.contains(certificate) {
                    return Err(CertificateError::UnknownIssuer.into());
                }
                rustls::client::verify_server_name(&ParsedCertificate::try_from(certificate)?, name)
                    .map(|()| ServerCertVerified::assertion())
            }
            verdict => verdict,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        let algorithms = &provider().signature_verification_algorithms;
        verify_tls12_signature(message, certificate, signature, algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        let algorithms = &provider().signature_verification_algorithms;
        verify_tls13_signature(message, certificate, signature, algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        provider().signature_verification_algorithms.supported_schemes()
    }
}

#[cfg(test)]
mod tests {
    use std::process::Command;
    use std::time::Duration;

    use super::{ServerCertVerifier, Trust, UnixTime};

    #[test]
    fn a_self_signed_certificate_holds_only_for_its_name_and_its_dates() {
        let folder = tempfile::tempdir().unwrap();
        let arguments = "req -x509 -nodes -days 2 -newkey ed25519 -subj /CN=a -keyout key -out pem \
            -addext subjectAltName=DNS:a.test -addext basicConstraints=CA:TRUE";
        let mut openssl = Command::new("openssl");
        assert!(
            openssl
                .args(arguments.split(' '))
                .current_dir(&folder)
                .output()
                .unwrap()
                .status
                .success()
        );
        crate::tls::install_provider();
        let trust = Trust::read(&[folder.path().join("pem")]).unwrap();

        let holds = |name: &str, days: u64| {
            let now = Duration::from_secs(UnixTime::now().as_secs() + days * 86_400);
            let (name, now) = (name.try_into().unwrap(), UnixTime::since_unix_epoch(now));
            trust.verify_server_cert(&trust.bundled[0], &[], &name, &[], now).is_ok()
        };
        assert_eq!(
            [holds("a.test", 1), holds("b.test", 1), holds("a.test", 3)],
            [true, false, false]
        );
    }
}
