//! How advisories name these packages.
