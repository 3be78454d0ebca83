//! Paths inside an image, which are relative to its root and separated by `/`.

use super::limits::{self, Exceeded};

/// Splits `path` into its folder and its file name.
#[inline]
pub fn split_path(path: &str) -> (&str, &str) {
    // Every reader calls this for every file, and names are too short for `rsplit_once` to pay off.
    let slash = path.bytes().rposition(|byte| byte == b'/');
    slash.map_or(("", path), |slash| (&path[..slash], &path[slash + 1..]))
}

/// Resolves `.` and `..` as runtimes do: by the name alone, and never above the root.
pub fn clean_path(raw: &[u8], path: &mut String) -> Result<(), Exceeded> {
    if raw.len() > limits::MAX_PATH_BYTES {
        return Err(Exceeded::Path);
    }
    let mut clean = std::mem::take(path).into_bytes();
    clean.clear();
    for (depth, component) in raw.split(|&byte| byte == b'/').enumerate() {
        match component {
            _ if depth > limits::MAX_PATH_DEPTH => return Err(Exceeded::Path),
            b"" | b"." => {}
            b".." => clean.truncate(memchr::memrchr(b'/', &clean).unwrap_or(0)),
            name => {
                clean.extend((!clean.is_empty()).then_some(b'/'));
                clean.extend_from_slice(name);
            }
        }
    }
    *path = String::from_utf8(clean)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned());
    Ok(())
}
