//! Builds an inventory from a document's components.

use std::collections::{BTreeMap, HashMap};

use super::component::{Component, Role};
use super::{distribution, ownership};
use crate::ecosystem::is_third_party;
use crate::inventory::{
    Coverage, Ecosystem, Evidence, ImageSummary, Package, Problem, Release, Sbom,
    UnrecognizedFolder,
};

pub fn of(components: &[Component], name: &str) -> Sbom {
    let nothing = Component::default();
    let subject = components.iter().find(|it| it.role == Role::Subject).unwrap_or(&nothing);
    let image = image(subject, name);

    let (mut listed, mut unread) = (Vec::new(), BTreeMap::<_, usize>::new());
    for component in components.iter().filter(|component| component.role == Role::Package) {
        match release(component) {
            Ok(release) => listed.push((component, release)),
            Err(cause) => *unread.entry(cause).or_default() += 1,
        }
    }
    let os = distribution::of(components, listed.iter().map(|(_, release)| release));
    let references = listed.iter().map(|(component, _)| component.reference.as_str());
    let ids: HashMap<_, _> = references.zip(0..).filter(|(it, _)| !it.is_empty()).collect();
    // Our own documents state what others leave to be worked out.
    let is_ours = subject.get(&["layerprint:complete"]).is_some();
    let numbered = listed.into_iter().zip(0..);
    let packages = numbered.map(|((component, release), id)| {
        let is_foreign = |os| is_third_party(&release, component.supplier.as_deref(), os);
        let third_party = if is_ours {
            component.is("layerprint:thirdParty")
        } else {
            os.as_ref().is_some_and(is_foreign)
        };
        Package { third_party, ..package(id, component, release, &ids) }
    });
    let packages = packages.collect();
    let mut problems: Vec<_> = subject.all("layerprint:problem").map(problem).collect();
    problems.extend(unread.into_iter().map(|(cause, count)| Problem {
        path: name.to_owned(),
        cause: format!("{count} of its packages: {cause}"),
    }));
    let mut sbom = Sbom { image, os, packages, problems, coverage: coverage(subject) };
    if !is_ours {
        ownership::infer(&mut sbom.packages);
        ownership::shelter(&mut sbom);
    }
    sbom
}

fn image(subject: &Component, name: &str) -> ImageSummary {
    let in_repository = subject.get(&["aquasecurity:trivy:RepoDigest"]);
    let in_repository = in_repository.and_then(|it| Some(it.split_once('@')?.1.to_owned()));
    let (digest, tag) = match subject.version.as_deref() {
        Some(digest) if digest.starts_with("sha256:") => (Some(digest.to_owned()), None),
        tag => (in_repository, tag),
    };
    ImageSummary {
        name: match (subject.name.as_str(), tag) {
            ("", _) => name.to_owned(),
            (name, Some(tag)) => format!("{name}:{tag}"),
            (name, None) => name.to_owned(),
        },
        digest,
        platform: subject.get(&["layerprint:platform"]),
        layers: subject.list("layerprint:layer:digest"),
        base_layers: subject.number("layerprint:baseLayers"),
        supplier: subject.supplier.clone(),
    }
}

fn release(component: &Component) -> Result<Release, String> {
    let Some(purl) = &component.purl else {
        return Ok(Release::new(Ecosystem::Generic, &component.name, component.version.clone()));
    };
    let mut release = purl.parse::<Release>().map_err(|error| error.to_string())?;
    // A purl may lower a name's case or cut a Go module's path.
    let is_whole_name = match release.ecosystem {
        Ecosystem::Golang => {
            component.name.to_lowercase().starts_with(&release.name.to_lowercase())
        }
        ecosystem => ecosystem.normalize(&component.name) == ecosystem.normalize(&release.name),
    };
    if is_whole_name {
        release.name.clone_from(&component.name);
    }
    release.version =
        super::component::known(release.version).or_else(|| component.version.clone());
    if release.ecosystem == Ecosystem::Golang && release.name == "stdlib" {
        let bare = |version: String| version.trim_start_matches(['g', 'o', 'v']).to_owned();
        release.version = release.version.map(bare);
    }
    Ok(release)
}

fn package(
    id: usize,
    component: &Component,
    mut release: Release,
    ids: &HashMap<&str, usize>,
) -> Package {
    let source = if release.ecosystem.is_os() {
        distribution::normalize(&mut release, component);
        distribution::source(&release, component)
    } else {
        distribution::ours(component)
    };
    let id_of = |reference: &String| ids.get(reference.as_str()).map(ToString::to_string);
    let evidence = component.get(&["layerprint:evidence"]);
    let evidence = Evidence::ALL.into_iter().find(|it| Some(it.to_string()) == evidence);
    let inside = component.get(&["layerprint:inside"]).map(|id| format!("package-{id}"));
    let paths = ["syft:location:0:path", "aquasecurity:trivy:FilePath"];
    let location = component.location.clone().or_else(|| component.get(&paths)).unwrap_or_default();

    Package {
        id: id.to_string(),
        purl: release.purl(),
        name: release.name,
        version: release.version,
        ecosystem: release.ecosystem,
        evidence: evidence.unwrap_or(Evidence::Declared),
        location: format!("/{}", location.trim_start_matches('/')),
        layer: component.number("layerprint:layer:index").unwrap_or_default(),
        source,
        licenses: component.licenses.clone(),
        parent: component.holder.iter().chain(&inside).find_map(id_of),
        owned_by_os: component.is("layerprint:ownedByOs"),
        claimed_version: component.get(&["layerprint:claimedVersion"]),
        closest_versions: component.list("layerprint:closestVersion"),
        modified_files: component.list("layerprint:modifiedFile"),
        guessed: component.is("layerprint:guessed"),
        third_party: false,
        supplier: component.supplier.clone(),
        cpe: component.cpe.clone(),
        checksum: component.checksum.clone(),
        depends_on: component.requires.iter().filter_map(id_of).collect(),
    }
}

fn problem(text: &str) -> Problem {
    let (path, cause) = text.split_once(": ").unwrap_or((text, ""));
    Problem { path: path.to_owned(), cause: cause.to_owned() }
}

/// No files are counted where the document is another tool's.
fn coverage(subject: &Component) -> Coverage {
    let folders = subject.all("layerprint:coverage:unrecognized");
    let sizes = subject.all("layerprint:coverage:unrecognizedFiles").map(str::parse);
    let folder = |(path, files): (&str, _)| UnrecognizedFolder { path: path.to_owned(), files };
    let sizes = sizes.map(Result::unwrap_or_default).chain(std::iter::repeat(0));
    Coverage {
        files: subject.number("layerprint:coverage:files").unwrap_or_default(),
        unaccounted_files: subject
            .number("layerprint:coverage:unaccountedFiles")
            .unwrap_or_default(),
        unrecognized: folders.zip(sizes).map(folder).collect(),
        unidentified_programs: subject.number("layerprint:coverage:unidentifiedPrograms"),
        unidentified: Vec::new(),
        partly_named_bundles: subject.number("layerprint:coverage:partlyNamedBundles"),
    }
}
