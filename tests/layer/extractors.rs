//! Several extractors see one file.
