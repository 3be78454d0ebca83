//! Streams a namespace's reports from the API server's cache.
//!
//! Pages come from etcd and are decoded anew for every request, which takes several times as
//! long. The cache knows no pages, so a long answer is parsed as it arrives, a report at a time.

use std::fmt;
use std::io::{self, BufRead, BufReader, Read};

use flate2::bufread::GzDecoder;
use futures::executor::block_on;
use futures::{AsyncRead, AsyncReadExt};
use http::header::{ACCEPT_ENCODING, HeaderValue};
use kube::Resource;
use kube::api::ListParams;
use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::{Cluster, Error};
use crate::api::ContainerSBOM;

const BUFFER_BYTES: usize = 64 << 10;
/// An answer up to this size is parsed from memory, which is twice as fast as from a stream.
const MAX_IN_MEMORY_BYTES: u64 = 8 << 20;
const GZIP_FIRST_BYTE: u8 = 0x1f;

/// Folds the reports into a `T`, on a thread of its own.
pub async fn fold<T: Default + Send + 'static>(
    cluster: &Cluster,
    namespace: &str,
    step: impl Fn(&mut T, ContainerSBOM) + Send + 'static,
) -> Result<T, Error> {
    let reports = kube::core::Request::new(ContainerSBOM::url_path(&(), Some(namespace)));
    let request = reports.list(&ListParams::default().match_any());
    let mut request = request.map_err(kube::Error::BuildRequest)?;
    if cluster.compress {
        request.headers_mut().insert(ACCEPT_ENCODING, HeaderValue::from_static("gzip"));
    }
    let body = Blocking(Box::pin(cluster.client.request_stream(request).await?));
    let parsing = tokio::task::spawn_blocking(move || {
        let mut result = T::default();
        parse(body, &mut |report| step(&mut result, report)).map(|()| result)
    });
    let result = parsing.await.unwrap_or_else(|error| Err(error.into()));
    result.map_err(|error| Error::Listing(namespace.to_owned(), error))
}

fn parse(body: impl Read, visit: &mut dyn FnMut(ContainerSBOM)) -> io::Result<()> {
    let mut body = BufReader::new(body);
    // The server compresses only large answers.
    let is_compressed = body.fill_buf()?.first() == Some(&GZIP_FIRST_BYTE);
    let mut json: Box<dyn Read> =
        if is_compressed { Box::new(GzDecoder::new(body)) } else { Box::new(body) };
    let mut start = Vec::new();
    if (&mut json).take(MAX_IN_MEMORY_BYTES).read_to_end(&mut start)? as u64 == MAX_IN_MEMORY_BYTES
    {
        let all = BufReader::with_capacity(BUFFER_BYTES, Read::chain(start.as_slice(), json));
        Ok(serde_json::Deserializer::from_reader(all).deserialize_map(List(visit))?)
    } else {
        let all = str::from_utf8(&start).map_err(io::Error::other)?;
        Ok(serde_json::Deserializer::from_str(all).deserialize_map(List(visit))?)
    }
}

/// Adapts an asynchronous reader to `Read`, by blocking the thread.
struct Blocking<R>(R);

impl<R: AsyncRead + Unpin> Read for Blocking<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        block_on(self.0.read(buffer))
    }
}

/// Visits a list object, and then the array of its `items`.
struct List<'a>(&'a mut dyn FnMut(ContainerSBOM));

impl<'de> Visitor<'de> for List<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a list of ContainerSBOMs")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        while let Some(field) = fields.next_key::<String>()? {
            if field == "items" {
                fields.next_value_seed(List(self.0))?;
            } else {
                fields.next_value::<IgnoredAny>()?;
            }
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while let Some(report) = items.next_element()? {
            self.0(report);
        }
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for List<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, items: D) -> Result<(), D::Error> {
        items.deserialize_seq(self)
    }
}

#[cfg(test)]
mod tests {
    use super::{MAX_IN_MEMORY_BYTES, parse};

    #[test]
    fn a_list_of_any_length_gives_every_report_or_an_error_if_it_is_cut_short() {
        for padding in [0, usize::try_from(MAX_IN_MEMORY_BYTES).unwrap() / 2] {
            let report = serde_json::json!({"apiVersion": "layerprint.dev/v1alpha1",
                "kind": "ContainerSBOM", "metadata": {},
                "spec": {"image": "x".repeat(padding), "digest": ""}});
            let list = format!(r#"{{"items": [{report}, {report}, {report}], "metadata": {{}}}}"#);
            let mut count = 0;
            parse(list.as_bytes(), &mut |_| count += 1).unwrap();
            assert_eq!(count, 3);
            assert!(parse(&list.as_bytes()[..list.len() - 1], &mut drop).is_err());
        }
    }
}
