//! The Nix store, whose folders are named `HASH-NAME-VERSION[-OUTPUT]`.

use crate::declared::{Claim, Collector, Reader};
use crate::inventory::Ecosystem;

const HASH_LENGTH: usize = 32;
const OUTPUTS: [&str; 7] = ["bin", "lib", "out", "dev", "static", "libgcc", "getent"];
const OUTPUTS_WITHOUT_CODE: [&str; 5] = ["man", "doc", "devdoc", "info", "debug"];

pub struct Nix;

impl Reader for Nix {
    /// Images that Nix builds have no database, so the names of folders are all there is.
    fn finish(&self, collector: &mut Collector<'_>) {
        let Some(store) = collector.tree.resolve("nix/store") else { return };
        for folder in store.children().filter(|node| node.is_folder()) {
            if let Some(claim) = claim(folder.name()) {
                collector.install_folder(folder, claim);
            }
        }
    }
}

/// Parses a store folder's name. Returns `None` if it has no version, like a profile, or is an
/// output without code.
fn claim(folder: &str) -> Option<Claim> {
    let (_, rest) = folder.split_once('-').filter(|(hash, _)| hash.len() == HASH_LENGTH)?;
    let (rest, output) = match rest.rsplit_once('-')? {
        (_, last) if OUTPUTS_WITHOUT_CODE.contains(&last) => return None,
        (rest, last) if OUTPUTS.contains(&last) => (rest, Some(last)),
        _ => (rest, None),
    };
    let mut dashes = rest.match_indices('-').map(|(dash, _)| dash);
    let dash = dashes.find(|dash| rest[dash + 1..].starts_with(|c: char| c.is_ascii_digit()))?;
    Some(Claim::new(Ecosystem::Nix, &rest[..dash], &rest[dash + 1..]).qualified("output", output))
}
