//! Rocks, from their folders in a tree: `lib/luarocks/rocks-LUA/NAME/VERSION`.
//!
//! A rockspec is a program that may compute its name and version, so the folders give those.

use crate::declared::{
    Claim, Collector, MetadataFile, ParseResult, ParsedFile, Reader, SourceFile, prefix_before,
};
use crate::inventory::Ecosystem;
use crate::layer::split_path;

const MANIFEST: &str = "rock_manifest";

pub struct Rocks;

/// The parts of the path of a rock's folder.
struct Rock<'a> {
    tree: &'a str,
    /// This is the series of Lua, such as `5.4`. LuaRocks 2 leaves it out, and then it is empty.
    lua: &'a str,
    name: &'a str,
    version: &'a str,
}

impl<'a> Rock<'a> {
    fn around(file: &'a str) -> Option<Self> {
        let (rest, version) = split_path(split_path(file).0);
        let (rest, name) = split_path(rest);
        let (rest, rocks) = split_path(rest);
        let tree = prefix_before(rest, "lib/luarocks").or(prefix_before(rest, "lib64/luarocks"))?;
        Some(Self {
            tree,
            lua: rocks.strip_prefix("rocks")?.trim_start_matches('-'),
            name,
            version,
        })
    }
}

impl Reader for Rocks {
    fn wants(&self, path: &str) -> bool {
        (prefix_before(path, MANIFEST).is_some() || path.ends_with(".rockspec"))
            && Rock::around(path).is_some()
    }

    fn parse(&self, source: &mut SourceFile<'_>, parsed: &mut ParsedFile) -> ParseResult {
        let Some(rock) = Rock::around(source.file.path) else { return Ok(()) };
        let text = source.text()?;
        if split_path(source.file.path).1 == MANIFEST {
            return list_files(&text, rock.lua, parsed);
        }
        let license = text.split("license").skip(1).find_map(|rest| {
            rest.trim_start()
                .strip_prefix('=')?
                .trim_start()
                .strip_prefix(['"', '\''])?
                .split(['"', '\''])
                .next()
        });
        parsed
            .claim(Claim::new(Ecosystem::Luarocks, rock.name, rock.version).licensed(license))
            .map(drop)
    }

    fn declare<'t>(
        &self,
        file: &MetadataFile<'t>,
        mut parsed: ParsedFile,
        collector: &mut Collector<'t>,
    ) {
        let tree = Rock::around(file.path).and_then(|rock| collector.tree.resolve(rock.tree));
        let rocks = file.node.ancestors().nth(3);
        let (Some(claim), Some(tree), Some(rocks)) = (parsed.claims.pop(), tree, rocks) else {
            return;
        };
        let manifest = collector.companion(&format!("{}/{MANIFEST}", split_path(file.path).0));
        let files = manifest.map(|(it, _)| collector.listed(tree, &it.files)).unwrap_or_default();
        collector.install(file, claim, rocks, files);
    }
}

/// Reads the manifest's nested tables of folders, which LuaRocks writes one entry to a line.
fn list_files(text: &str, lua: &str, parsed: &mut ParsedFile) -> ParseResult {
    let (mut path, mut folder_ends) = (String::new(), Vec::new());
    for line in text.lines().skip(1).map(str::trim) {
        let Some((key, value)) = line.rsplit_once(" = ") else {
            path.truncate(folder_ends.pop().unwrap_or_default());
            continue;
        };
        let (start, name) = (path.len(), key.trim_matches(['[', ']', '"']));
        match name {
            "lua" if start == 0 => path = format!("share/lua/{lua}"),
            "lib" if start == 0 => path = format!("lib/lua/{lua}"),
            _ => path.extend(["/", name]),
        }
        if value == "{" {
            folder_ends.push(start);
        } else {
            parsed.files.push(&path, None, false)?;
            path.truncate(start);
        }
    }
    Ok(())
}
