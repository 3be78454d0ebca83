//! Reads an inventory back from a CycloneDX or SPDX document.
