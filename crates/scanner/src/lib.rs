//! Reads a container image, lists the software in it, and matches that against advisories.
//!
//! Start reading at [`scan`], which is the whole pipeline from an image to its inventory.

pub mod advisory;
mod attestation;
pub mod declared;
pub mod dependency_track;
pub mod ecosystem;
pub mod evidence;
pub mod export;
pub mod fingerprint;
pub mod http;
pub mod image;
pub mod import;
pub mod inventory;
pub mod layer;
pub mod policy;
pub mod scan;
pub mod text;
mod threads;
pub mod tls;
