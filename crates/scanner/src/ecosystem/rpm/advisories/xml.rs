//! Reads a large XML file one element at a time.

use std::io::{self, BufReader, ErrorKind, Read};
use std::sync::Arc;

use quick_xml::events::Event;
use quick_xml::{DeError, Reader, Writer};
use serde::de::DeserializeOwned;

use crate::advisory::publisher::Error;

/// The largest real element, an update of the kernel, is a fraction of this.
const MAX_ELEMENT_BYTES: u64 = 16 << 20;
/// Real files are a third as deep. Deserialising recurses, so the depth must be bounded.
const MAX_DEPTH: usize = 48;

/// Calls `each` with every element called `name`. A file that ends before its root does is an
/// error, and an element of the wrong shape is passed on as one.
pub fn for_each_element<T: DeserializeOwned>(
    xml: impl Read,
    name: &str,
    mut each: impl FnMut(Result<T, DeError>) -> Result<(), Error>,
) -> Result<(), Error> {
    let mut reader = Reader::from_reader(BufReader::new(xml).take(MAX_ELEMENT_BYTES));
    let (mut buffer, mut depth) = (Vec::new(), 0);
    // This holds the depth at which the current element started, and its text so far.
    let mut element = None::<(usize, Writer<Vec<u8>>)>;
    loop {
        buffer.clear();
        let event = reader.read_event_into(&mut buffer);
        if reader.get_ref().limit() == 0 {
            let limit = MAX_ELEMENT_BYTES >> 20;
            return Err(Error::invalid(format!("an element is over {limit} MiB")));
        }
        let event = event.map_err(unreadable)?;
        match &event {
            Event::Start(_) if depth == MAX_DEPTH => {
                return Err(Error::invalid(format!("elements are nested over {MAX_DEPTH} deep")));
            }
            Event::Start(start) => {
                if element.is_none() && start.local_name().as_ref() == name {
                    element = Some((depth, Writer::new(Vec::new())));
                }
                depth += 1;
            }
            Event::End(_) => depth = depth.saturating_sub(1),
            Event::Eof if depth == 0 => return Ok(()),
            Event::Eof => return Err(Error::unreadable(ErrorKind::UnexpectedEof.into())),
            _ => {}
        }
        match &mut element {
            Some((_, text)) => text.write_event(event).map_err(Error::unreadable)?,
            None => reader.get_mut().set_limit(MAX_ELEMENT_BYTES),
        }
        if let Some((_, text)) = element.take_if(|(start, _)| *start == depth) {
            reader.get_mut().set_limit(MAX_ELEMENT_BYTES);
            each(quick_xml::de::from_reader(&text.into_inner()[..]))?;
        }
    }
}

/// The kind of an I/O error is kept, because it says whether a download may start over.
fn unreadable(error: quick_xml::Error) -> Error {
    match error {
        quick_xml::Error::Io(error) => Error::unreadable(
            Arc::try_unwrap(error).unwrap_or_else(|shared| io::Error::new(shared.kind(), shared)),
        ),
        other => Error::invalid(other.to_string()),
    }
}
