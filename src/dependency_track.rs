//! Uploads SBOMs to Dependency-Track.
