//! Recognises libraries in class files outside any archive, such as those of an unpacked jar.

use itertools::Itertools;

use super::choice::Container;
use super::placement::Placement;
use super::{choose_libraries, draft_package};
use crate::ecosystem::java::classes::{DigestBuilder, EXTENSION};
use crate::ecosystem::java::reader::is_pom;
use crate::evidence::{DraftPackage, Search};
use crate::fingerprint::Model;
use crate::inventory::Problem;
use crate::layer::limits::Exceeded;
use crate::layer::{Budget, Node};

pub fn find(model: &Model, search: &mut Search<'_>, budget: &Budget) -> Result<(), Exceeded> {
    let tree = search.tree;
    let mut builder = DigestBuilder::default();
    for node in tree.root().descendants().filter(is_class) {
        if let Some(content) = node.content().filter(|_| !search.is_owned_by_os(node.id())) {
            budget.check()?;
            builder.add(&node.path(), content.size, content.crc32);
        }
        if let Err(error) = builder.check_size() {
            search
                .discoveries
                .problems
                .push(Problem { path: node.absolute_path(), cause: error.to_string() });
            break;
        }
    }
    budget.charge(builder.bytes())?;
    let classes = builder.finish();
    if classes.is_empty() {
        return Ok(());
    }

    let poms = search.packages().filter(|package| is_pom(package.location.as_str()));
    let homes = poms.filter_map(|package| {
        let (home, _) = package.location.as_str().split_once("META-INF/")?;
        Some((package.release.name.as_str(), home.trim_matches('/')))
    });
    let homes = homes.into_group_map();
    let declares = |placement: &Placement<'_>| {
        let mut homes = homes.get(placement.library.name()).into_iter().flatten();
        homes.any(|home| placement.prefix.starts_with(home))
    };
    let container = Container { classes: &classes, identity: None, declares: &declares };
    for choice in choose_libraries(model, &container, budget)? {
        let paths = choice.folders.iter().map(|&position| &classes.folders[position].path);
        let folders: Vec<_> =
            paths.sorted_by_key(|it| it.len()).filter_map(|it| tree.resolve(it)).collect();
        let files: Vec<_> = folders.iter().flat_map(|it| it.children()).filter(is_class).collect();
        let (Some(top), Some(first)) = (folders.first(), files.first()) else { continue };
        let package = DraftPackage {
            parent: search.owner(first.id()),
            files: files.iter().map(|file| file.id()).collect(),
            ..draft_package(choice, top.location(), first.layer())
        };
        search.add(package, budget)?;
    }
    Ok(())
}

fn is_class(node: &Node<'_>) -> bool {
    node.name().ends_with(EXTENSION)
}
