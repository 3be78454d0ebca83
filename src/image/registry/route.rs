//! Where a connection may go, and whether it goes through the administrator's proxy.

use std::io;
use std::net::SocketAddr;
use std::sync::{Arc, PoisonError, RwLock};
use std::time::Duration;

use futures::future::select_ok;
use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use tokio::net::{TcpStream, lookup_host};

use super::address::{is_listed, is_reserved};
use super::{Mirrors, Settings};
use crate::image::Error;
use crate::image::error::excerpt;

/// How long one address has before the next is tried beside it, as RFC 8305 advises.
const HEAD_START: Duration = Duration::from_millis(250);
const MAX_ADDRESSES: usize = 8;

pub(super) struct Routes {
    guard: bool,
    listed_hosts: Vec<String>,
    mirrors: RwLock<Arc<Mirrors>>,
    proxies: Matcher,
}

pub(super) struct Destination {
    pub is_tls: bool,
    /// An IPv6 address keeps its brackets.
    pub host: String,
    pub port: u16,
}

impl Destination {
    pub fn authority(&self) -> String {
        format!("{}:{}", self.host, self.port)
    }

    pub fn unavailable(&self, cause: impl std::fmt::Display) -> Error {
        Error::Unavailable { host: excerpt(&self.authority()), cause: cause.to_string() }
    }
}

impl Routes {
    pub fn new(settings: &Settings) -> Self {
        Self {
            guard: settings.guard,
            listed_hosts: [&settings.plain_http[..], &settings.allowed_hosts].concat(),
            mirrors: RwLock::default(),
            proxies: Matcher::from_env(),
        }
    }

    pub fn mirrors(&self) -> Arc<Mirrors> {
        Arc::clone(&self.mirrors.read().unwrap_or_else(PoisonError::into_inner))
    }

    pub fn set_mirrors(&self, mirrors: Mirrors) {
        *self.mirrors.write().unwrap_or_else(PoisonError::into_inner) = Arc::new(mirrors);
    }

    /// Connects to `to`, or to the proxy that serves it. The addresses that are checked are the
    /// very ones that are dialled, so a name cannot change its answer in between.
    pub async fn connect(&self, to: &Destination) -> Result<(TcpStream, Option<Intercept>), Error> {
        let Some(proxy) = self.proxy_for(to) else {
            let addresses = lookup_host(to.authority()).await.map_err(|e| to.unavailable(e))?;
            let stream = dial(self.permitted(to, addresses.collect())?).await;
            return Ok((stream.map_err(|error| to.unavailable(error))?, None));
        };
        // Behind a proxy, outside names often do not resolve. Those are the proxy's to judge.
        if self.guard
            && let Ok(addresses) = lookup_host(to.authority()).await
        {
            self.permitted(to, addresses.collect())?;
        }
        let uri = proxy.uri();
        if uri.scheme_str() != Some("http") {
            return Err(Error::Configuration("a proxy's address must start with http://".into()));
        }
        let authority = format!("{}:{}", uri.host().unwrap_or(""), uri.port_u16().unwrap_or(80));
        let stream = async { dial(lookup_host(&authority).await?.collect()).await }.await;
        let failed = |error| to.unavailable(format!("proxy {authority}: {error}"));
        Ok((stream.map_err(failed)?, Some(proxy)))
    }

    fn proxy_for(&self, to: &Destination) -> Option<Intercept> {
        let scheme = if to.is_tls { "https" } else { "http" };
        self.proxies.intercept(&format!("{scheme}://{}/", to.authority()).parse().ok()?)
    }

    fn permitted(
        &self,
        to: &Destination,
        found: Vec<SocketAddr>,
    ) -> Result<Vec<SocketAddr>, Error> {
        let mirrors = self.mirrors();
        let mut listed = self.listed_hosts.iter().map(String::as_str).chain(mirrors.hosts());
        if self.guard
            && found.iter().any(|address| is_reserved(address.ip()))
            && !listed.any(|listed| is_listed(listed, &to.host, to.port))
        {
            return Err(Error::ForbiddenAddress(excerpt(&to.authority())));
        }
        Ok(found)
    }
}

async fn dial(addresses: Vec<SocketAddr>) -> io::Result<TcpStream> {
    if addresses.is_empty() {
        return Err(io::Error::other("the name has no address"));
    }
    let attempts = (0..).zip(addresses).take(MAX_ADDRESSES).map(|(turn, address)| {
        Box::pin(async move {
            if turn > 0 {
                tokio::time::sleep(HEAD_START * turn).await;
            }
            TcpStream::connect(address).await
        })
    });
    let (stream, _) = select_ok(attempts).await?;
    stream.set_nodelay(true)?;
    Ok(stream)
}

#[cfg(test)]
mod tests {
    use super::{Destination, Error, Routes, Settings};

    #[test]
    fn a_name_is_refused_if_any_of_its_addresses_is_reserved() {
        let to = Destination { is_tls: true, host: "tenant.example".into(), port: 443 };
        let answer = ["203.0.113.7:443", "169.254.169.254:443"].map(|a| a.parse().unwrap());
        let guarded = Routes::new(&Settings::default());
        assert!(guarded.permitted(&to, answer[..1].to_vec()).is_ok());
        assert!(matches!(guarded.permitted(&to, answer.to_vec()), Err(Error::ForbiddenAddress(_))));

        let settings = Settings { allowed_hosts: vec![to.host.clone()], ..Settings::default() };
        assert!(Routes::new(&settings).permitted(&to, answer.to_vec()).is_ok());
    }
}
