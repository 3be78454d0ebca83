//! An SBOM as a document.
