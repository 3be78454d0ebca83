//! layerprint tells what software really runs in a Kubernetes cluster.
//!
//! Imports point one way: from [`cli`] and [`operator`] through [`scan`] down to [`layer`] and
//! [`image`]. Start reading at [`scan`], which is the whole pipeline.

pub mod advisory;
pub mod api;
pub mod cli;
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
pub mod operator;
pub mod popularity;
pub mod query;
pub mod scan;
pub mod text;
mod threads;
pub mod tls;
