//! R packages, from the `DESCRIPTION` that `R CMD INSTALL` completes.

use super::REPOSITORY;
use crate::declared::{
    Claim, Collector, MetadataFile, Origin, ParseError, ParseResult, ParsedFile, Reader,
    SourceFile, Stanza, is_cached, prefix_before,
};
use crate::inventory::Ecosystem;
use crate::layer::{Extracted, Node, split_path};

/// R's own packages have R's version. This one stands for them all, and for R itself.
const BASE: &str = "base";

pub struct Descriptions;

impl Reader for Descriptions {
    fn wants(&self, path: &str) -> bool {
        prefix_before(path, "DESCRIPTION").is_some()
    }

    fn parse(&self, source: &mut SourceFile<'_>, parsed: &mut ParsedFile) -> ParseResult {
        let text = source.text()?;
        let fields = Stanza(&text);
        // Only an installed package has this field. A source tree's file and other tools' lack it.
        if fields.get("Built").is_none() {
            return Ok(());
        }
        let (Some(name), Some(version)) = (fields.get("Package"), fields.get("Version")) else {
            return Err(ParseError::Malformed("it has no name or no version"));
        };
        match fields.get("Priority") {
            Some(BASE) if name == BASE => {
                parsed.claim(Claim::new(Ecosystem::Generic, "r", version)).map(drop)
            }
            Some(BASE) => Ok(()),
            _ => parsed.claim(claim(fields, name, version)).map(drop),
        }
    }

    fn counts(&self, file: &Extracted<'_>) -> bool {
        self.wants(&file.path) && !is_cached(file.node)
    }

    fn declare<'t>(
        &self,
        file: &MetadataFile<'t>,
        mut parsed: ParsedFile,
        collector: &mut Collector<'t>,
    ) {
        let folder = collector.tree.resolve(split_path(file.path).0);
        let library = folder.and_then(Node::parent);
        if let (Some(claim), Some(folder), Some(library)) = (parsed.claims.pop(), folder, library) {
            let (is_runtime, files) =
                (claim.release.ecosystem == Ecosystem::Generic, collector.below(folder, None));
            collector.install(file, claim, library, files).unless_packaged = is_runtime;
        }
    }
}

fn claim(fields: Stanza<'_>, name: &str, version: &str) -> Claim {
    let repository = fields.get("Repository");
    let is_bioconductor = repository.map_or_else(
        || fields.get("biocViews").is_some() && fields.get("git_url").is_some(),
        |it| it.to_lowercase().contains("bioc"),
    );
    // `remotes`, `pak` and `renv` record where they fetched a package. CRAN stamps its own.
    let origin = match fields.get("RemoteType") {
        _ if is_bioconductor => None,
        Some(kind) if kind.contains("git") || kind == "bitbucket" => Some(Origin::Git),
        _ => repository.is_none().then_some(Origin::Folder),
    };
    let required = ["Depends", "Imports"].into_iter().filter_map(|field| fields.get(field));
    let required = required.flat_map(|list| list.split(',')).filter_map(|it| it.split('(').next());
    // The file that `MIT + file LICENSE` refers to only names the copyright's holder.
    let licenses = fields.get("License").into_iter().flat_map(|it| it.split('|'));
    Claim::new(Ecosystem::Cran, name, version)
        .installed_from(origin)
        .qualified(REPOSITORY, is_bioconductor.then_some("bioconductor"))
        .licensed(licenses.filter_map(|it| it.split("+ file").next()).map(str::trim))
        .supplied_by(fields.get("Maintainer"))
        .requiring(required.map(str::trim))
}
