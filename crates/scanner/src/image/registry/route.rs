//! Where a request may go, at its first address and at every redirect.

use std::net::SocketAddr;
use std::sync::Arc;

use hyper_util::client::proxy::matcher::Matcher;
use oci_client::Reference;
use parking_lot::RwLock;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use reqwest::header::{AUTHORIZATION, LOCATION};
use reqwest::{Client, ClientBuilder, Request, Response, redirect};
use tokio::net::lookup_host;
use url::{Host, Url};

use super::Settings;
use super::address::{is_listed, is_reserved};
use super::failure::{Failure, authority};
use super::mirror::MirrorSets;
use crate::http::{Http, describe};
use crate::image::Error;

const MAX_REDIRECTS: usize = 10;
const IDLE_CONNECTIONS_PER_HOST: usize = 8;

/// The HTTP clients for registries, and the rules that choose one for each URL.
pub(super) struct Routes {
    pub settings: Settings,
    pub mirrors: RwLock<MirrorSets>,
    proxies: Matcher,
    /// This client connects to any address, and uses the environment's proxy.
    open: Client,
    /// This client uses no proxy, and refuses a name that resolves to a reserved address.
    guarded: Client,
}

impl Routes {
    pub fn new(settings: Settings) -> Result<Self, Error> {
        let http = Http::new(&settings.ca_bundles)
            .map_err(|error| Error::Configuration(error.to_string()))?;
        let timeout = settings.timeout;
        let build = |builder: ClientBuilder| {
            let builder = builder.pool_max_idle_per_host(IDLE_CONNECTIONS_PER_HOST);
            let builder = builder.connect_timeout(timeout);
            let client = builder.redirect(redirect::Policy::none()).build();
            client.map_err(|error| Error::Configuration(describe(&error)))
        };
        Ok(Self {
            settings,
            mirrors: RwLock::default(),
            proxies: Matcher::from_env(),
            open: build(http.client())?,
            guarded: build(http.client().no_proxy().dns_resolver(Arc::new(GuardedResolver)))?,
        })
    }

    /// Returns the `/v2/` URL of the registry that `reference` names.
    pub fn root_of(&self, reference: &Reference) -> Result<Url, Error> {
        let mut plain = self.settings.plain_http.iter();
        let is_plain = plain.any(|host| host.eq_ignore_ascii_case(reference.registry()));
        let scheme = if is_plain { "http" } else { "https" };
        Url::parse(&format!("{scheme}://{}/v2/", reference.resolve_registry())).map_err(|cause| {
            Error::InvalidReference { reference: reference.whole(), cause: cause.to_string() }
        })
    }

    /// Follows redirects, and drops the `Authorization` header when one leads to another origin.
    pub async fn send(&self, mut request: Request) -> Result<Response, Failure> {
        let host = authority(request.url());
        for _ in 0..=MAX_REDIRECTS {
            let (url, copy) = (request.url().clone(), request.try_clone());
            let response = self.client_for(&url).await?.execute(request).await;
            let response = response.map_err(|error| self.failure(&url, &error))?;
            let (Some(target), Some(copy)) = (redirect_target(&response), copy) else {
                return Ok(response);
            };
            request = copy;
            if target.origin() != url.origin() {
                request.headers_mut().remove(AUTHORIZATION);
            }
            *request.url_mut() = target;
        }
        Err(Error::Unavailable { host, cause: "it redirects too often".into() }.into())
    }

    async fn client_for(&self, url: &Url) -> Result<&Client, Error> {
        if !self.settings.guard || self.is_exempt(url) {
            return Ok(&self.open);
        }
        let is_proxied = self.is_proxied(url);
        let is_refused = match url.host() {
            Some(Host::Ipv4(address)) => is_reserved(address.into()),
            Some(Host::Ipv6(address)) => is_reserved(address.into()),
            // Behind a proxy, external names often do not resolve here, so the proxy must judge
            // them.
            Some(Host::Domain(name)) => {
                is_proxied && matches!(resolve(name).await, Err(Error::ForbiddenAddress(_)))
            }
            None => true,
        };
        if is_refused {
            return Err(Error::ForbiddenAddress(authority(url)));
        }
        Ok(if is_proxied { &self.open } else { &self.guarded })
    }

    /// Returns whether the administrator named this host, which exempts it from the address check.
    fn is_exempt(&self, url: &Url) -> bool {
        let (Some(host), Some(port)) = (url.host_str(), url.port_or_known_default()) else {
            return false;
        };
        let mirrors = self.mirrors.read();
        let listed = self.settings.plain_http.iter().chain(&self.settings.allowed_hosts);
        listed.map(String::as_str).chain(mirrors.hosts()).any(|it| is_listed(it, host, port))
    }

    fn is_proxied(&self, url: &Url) -> bool {
        let origin = url.origin().ascii_serialization().parse();
        origin.is_ok_and(|origin| self.proxies.intercept(&origin).is_some())
    }

    fn failure(&self, url: &Url, error: &reqwest::Error) -> Failure {
        let mut failure = Failure::of_transport(url, error);
        if let Error::Unavailable { cause, .. } = &mut failure.error
            && self.is_proxied(url)
        {
            cause.insert_str(0, "through the proxy: ");
        }
        failure
    }
}

fn redirect_target(response: &Response) -> Option<Url> {
    let location =
        response.headers().get(LOCATION).filter(|_| response.status().is_redirection())?;
    let target = response.url().join(location.to_str().ok()?).ok()?;
    matches!(target.scheme(), "http" | "https").then_some(target)
}

/// A DNS resolver that refuses reserved addresses. The client connects to the very addresses that
/// were checked, so DNS rebinding cannot get past it.
struct GuardedResolver;

impl Resolve for GuardedResolver {
    fn resolve(&self, name: Name) -> Resolving {
        Box::pin(async move { Ok(Box::new(resolve(name.as_str()).await?.into_iter()) as Addrs) })
    }
}

async fn resolve(name: &str) -> Result<Vec<SocketAddr>, Error> {
    permitted(name, lookup_host((name, 0)).await?.collect())
}

fn permitted(name: &str, found: Vec<SocketAddr>) -> Result<Vec<SocketAddr>, Error> {
    if found.iter().any(|address| is_reserved(address.ip())) {
        return Err(Error::ForbiddenAddress(name.into()));
    }
    Ok(found)
}

#[cfg(test)]
mod tests {
    use super::{Error, permitted};

    #[test]
    fn a_name_is_refused_if_any_of_its_addresses_is_reserved() {
        let answer = ["203.0.113.7:443", "127.0.0.1:443"].map(|address| address.parse().unwrap());
        assert!(permitted("tenant.example", answer[..1].to_vec()).is_ok());
        let refused = permitted("tenant.example", answer.to_vec());
        assert!(matches!(refused, Err(Error::ForbiddenAddress(_))));
    }
}
