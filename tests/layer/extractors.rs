//! Several extractors see one file in the same pass, and an archive's members get a tree.

use std::io::Read;

use layerprint_scanner::layer::{
    Budget, Extraction, Extractor, FileHead, FileTree, Interest, Members, NoScratchSpace, Node,
    Watcher, read_layer,
};
use proptest::prelude::*;

use super::{Wanted, seeded};
use crate::support::LayerBuilder;

/// Reads only the first bytes of every file.
struct Glance;

impl Extractor for Glance {
    fn id(&self) -> &'static str {
        "glance"
    }

    fn version(&self) -> u32 {
        1
    }

    fn interest(&self, _: &FileHead<'_>) -> Interest {
        Interest::Read
    }

    fn extract(
        &self,
        _: &FileHead<'_>,
        content: &mut dyn Read,
        _: Members<'_>,
    ) -> Result<Extraction, NoScratchSpace> {
        let mut start = Vec::new();
        content.take(3).read_to_end(&mut start).map_err(NoScratchSpace)?;
        Ok(Extraction { extract: Some(start), members: None })
    }
}

#[derive(Default)]
struct Copier(Vec<u8>);

impl Extractor for Copier {
    fn id(&self) -> &'static str {
        "copier"
    }

    fn version(&self) -> u32 {
        1
    }

    fn interest(&self, _: &FileHead<'_>) -> Interest {
        Interest::Watch(Box::<Self>::default())
    }
}

impl Watcher for Copier {
    fn see(&mut self, chunk: &[u8]) {
        self.0.extend(chunk);
    }

    fn finish(self: Box<Self>) -> Option<Vec<u8>> {
        Some(self.0)
    }
}

/// Takes a file called `box` for an archive of one listed member and one that is read.
struct Boxes;

impl Extractor for Boxes {
    fn id(&self) -> &'static str {
        "boxes"
    }

    fn version(&self) -> u32 {
        1
    }

    fn interest(&self, file: &FileHead<'_>) -> Interest {
        if file.path.ends_with("box") { Interest::Read } else { Interest::None }
    }

    fn extract(
        &self,
        file: &FileHead<'_>,
        content: &mut dyn Read,
        mut members: Members<'_>,
    ) -> Result<Extraction, NoScratchSpace> {
        members.list(b"../a/./listed", 7, 9).map_err(NoScratchSpace)?;
        let name: &[u8] = if file.head == b"endless" { b"box" } else { b"b/wanted" };
        let extract =
            members.read(name, file.size, content).err().map(|error| error.to_string().into());
        Ok(Extraction { extract, members: members.finish() })
    }
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn every_extractor_gets_a_files_bytes_whatever_its_size(size in prop_oneof![0..100usize, 0..900_000usize]) {
        let mut contents = vec![0; size];
        fastrand::Rng::with_seed(1).fill(&mut contents);
        let tar = LayerBuilder::default().file("wanted", &contents).file("next", "1234").tar();
        let layers = [read_layer(&tar[..], &[&Glance, &Wanted, &Copier::default()], &Budget::default())?];
        let tree = FileTree::overlay(&layers)?;
        let file = tree.resolve("wanted").unwrap();
        prop_assert_eq!(file.content().unwrap().crc32, crc32fast::hash(&contents));
        prop_assert_eq!(file.extract("glance"), Some(&contents[..size.min(3)]));
        prop_assert!(file.extract("wanted") == Some(&contents) && file.extract("copier") == Some(&contents));
        prop_assert_eq!(tree.resolve("next").unwrap().extract("glance"), Some(&b"123"[..]));
    }
}

#[test]
fn an_archives_members_are_a_tree_whose_files_the_extractors_saw() {
    let tar = LayerBuilder::default().file("app/box", "inside").tar();
    let layers = [read_layer(&tar[..], &[&Boxes, &Wanted], &Budget::default()).unwrap()];
    let tree = FileTree::overlay(&layers).unwrap();
    let (archive, members) = tree.archives().next().unwrap();
    let members = FileTree::overlay(std::slice::from_ref(members)).unwrap();
    assert_eq!(archive.path(), "app/box");
    let paths: Vec<_> = members.root().descendants().map(Node::path).collect();
    assert_eq!(paths, ["a", "a/listed", "b", "b/wanted"]);
    assert_eq!(members.resolve("a/listed").unwrap().content().unwrap().crc32, 9);
    assert_eq!(members.resolve("b/wanted").unwrap().extract("wanted"), Some(&b"inside"[..]));
}

#[test]
fn an_archive_that_holds_itself_ends_at_the_limit() {
    let tar = LayerBuilder::default().file("box", "endless").tar();
    let mut index = read_layer(&tar[..], &[&Boxes], &Budget::default()).unwrap();
    let mut refusals = Vec::new();
    loop {
        let layers = [index];
        let tree = FileTree::overlay(&layers).unwrap();
        let Some((archive, members)) = tree.archives().next() else { break };
        refusals.push(archive.extract("boxes").map(<[u8]>::to_vec));
        index = members.clone();
    }
    assert_eq!(refusals.pop().unwrap().unwrap(), b"it is over the limit of 5 nested archives");
    assert_eq!(refusals, vec![None; 5]);
}
