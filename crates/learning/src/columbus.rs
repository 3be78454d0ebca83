//! Columbus tags, the paper's tokens: the names in a set of paths, and the prefixes that they
//! share, each with how often it occurs. They measure how alike two packages are.

use std::collections::BTreeMap;

/// Shorter prefixes are shared by chance.
const MIN_PREFIX_BYTES: usize = 3;

/// Pairs of a tag's hash and its count, sorted by hash.
pub type Tags = Vec<(u64, u16)>;

/// Columbus keeps a trie of names and reads tags off its branching points. In sorted order those
/// are the common prefixes of neighbours, so no trie is needed.
pub fn tags<'a>(paths: impl IntoIterator<Item = &'a str>) -> Tags {
    let mut names: Vec<&[u8]> =
        paths.into_iter().flat_map(|path| path.split('/')).map(str::as_bytes).collect();
    names.sort_unstable();
    let mut counts = BTreeMap::new();
    let mut record = |tag: &[u8]| {
        let first = names.partition_point(|name| *name < tag);
        let count = names[first..].partition_point(|name| name.starts_with(tag));
        counts.insert(u64::from(crc32fast::hash(tag)), u16::try_from(count).unwrap_or(u16::MAX));
    };
    let mut previous: &[u8] = &[];
    for same in names.chunk_by(|a, b| a == b) {
        let shared = previous.iter().zip(same[0]).take_while(|(a, b)| a == b).count();
        if shared >= MIN_PREFIX_BYTES {
            record(&previous[..shared]);
        }
        previous = same[0];
        record(previous);
    }
    counts.into_iter().collect()
}

#[cfg(test)]
mod tests {
    use super::tags;

    #[test]
    fn names_and_their_shared_prefixes_are_counted() {
        let found = tags(["PIL/TiffImage.py", "PIL/TiffTags.py", "PIL/Tga.py"]);
        let count = |tag: &str| {
            let hash = u64::from(crc32fast::hash(tag.as_bytes()));
            found.iter().find(|(known, _)| *known == hash).map(|(_, count)| *count)
        };
        assert_eq!(
            [count("PIL"), count("Tiff"), count("Tga.py"), count("T")],
            [Some(3), Some(2), Some(1), None]
        );
        assert_eq!(found.len(), 5);
    }
}
