//! OSV advisories, and which packages they affect.
