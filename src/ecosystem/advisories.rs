//! Every ecosystem's rules for advisories.
