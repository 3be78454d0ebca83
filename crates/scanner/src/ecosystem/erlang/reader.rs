//! Applications, from the `ebin/NAME.app` that each has wherever it is installed.

use super::terms::property;
use crate::declared::{
    Claim, Collector, MetadataFile, Origin, ParseError, ParseResult, ParsedFile, Reader,
    SourceFile, is_cached, is_sample_name, prefix_before,
};
use crate::inventory::Ecosystem;
use crate::layer::{Extracted, Node, split_path};

/// These applications are parts of Erlang/OTP and of Elixir, and no Hex packages.
const RUNTIMES: [Runtime; 2] = [
    Runtime {
        name: "erlang",
        main: "kernel",
        applications: "asn1 common_test compiler crypto debugger dialyzer diameter edoc eldap \
            erl_docgen erl_interface erts et eunit ftp hipe inets jinterface kernel megaco mnesia \
            observer odbc os_mon otp_mibs parsetools public_key reltool runtime_tools sasl snmp ssh \
            ssl stdlib syntax_tools tftp tools wx xmerl",
    },
    Runtime { name: "elixir", main: "elixir", applications: "eex elixir ex_unit iex logger mix" },
];
const OTP_VERSION: &str = "OTP_VERSION";
/// An install keeps a folder for each release that it was upgraded through, and never this many.
const MAX_RELEASES: usize = 64;

pub struct Applications;

struct Runtime {
    name: &'static str,
    /// Every install has this application, so the runtime is listed where it is found.
    main: &'static str,
    applications: &'static str,
}

impl Reader for Applications {
    fn wants(&self, path: &str) -> bool {
        application_name(path).is_some() || prefix_before(path, OTP_VERSION).is_some()
    }

    fn parse(&self, source: &mut SourceFile<'_>, parsed: &mut ParsedFile) -> ParseResult {
        let text = source.text()?;
        let Some(name) = application_name(source.file.path) else {
            // Stars after the version mark an install that was patched.
            let version = text.lines().next().unwrap_or_default().trim_end_matches('*');
            return parsed.claim(Claim::new(Ecosystem::Generic, "erlang", version)).map(drop);
        };
        let [version] = property(&text, "vsn")[..] else {
            return Err(ParseError::Malformed("it states no version"));
        };
        let claim = Claim::new(Ecosystem::Hex, name, version)
            .licensed(property(&text, "licenses"))
            .requiring(property(&text, "applications"));
        parsed.claim(claim).map(drop)
    }

    fn counts(&self, file: &Extracted<'_>) -> bool {
        // An application may keep others as test data.
        let is_sample = file.node.ancestors().any(|folder| {
            is_sample_name(folder.name())
                && folder.parent().is_some_and(|it| it.child("ebin").is_some())
        });
        application_name(&file.path).is_some() && !is_sample && !is_cached(file.node)
    }

    fn declare<'t>(
        &self,
        file: &MetadataFile<'t>,
        mut parsed: ParsedFile,
        collector: &mut Collector<'t>,
    ) {
        let folder = collector.tree.resolve(split_path(split_path(file.path).0).0);
        let (Some(claim), Some(folder)) = (parsed.claims.pop(), folder) else { return };
        let libraries = folder.parent().unwrap_or(folder);
        match RUNTIMES.iter().find(|runtime| runtime.has(&claim.release.name)) {
            Some(runtime) if runtime.main == claim.release.name => {
                runtime.declare(file, claim, libraries, collector);
            }
            Some(_) => {}
            None => {
                let (origin, files) =
                    (origin(folder, &claim.release.name), collector.below(folder, Some("_build")));
                collector.install(file, claim.installed_from(origin), libraries, files);
            }
        }
    }
}

impl Runtime {
    fn has(&self, application: &str) -> bool {
        self.applications.split_whitespace().any(|own| own == application)
    }

    fn declare<'t>(
        &self,
        file: &MetadataFile<'t>,
        main: Claim,
        libraries: Node<'t>,
        collector: &mut Collector<'t>,
    ) {
        let top = libraries.parent().unwrap_or(libraries);
        // An image could put thousands of runtimes side by side, each of which searches these
        // folders. So the search counts towards the limit that ends the reading of further files.
        let entries = top.children().len() + libraries.children().len();
        collector.can_spend(entries * self.applications.len());
        let (version, root) = if self.name == self.main {
            (main.release.version, libraries)
        } else {
            // OTP's version is not its kernel's. A release lacks the file that states it, and then
            // gets it from the emulator, which is recognised as a part of the package rooted here.
            let emulator = top.children().rfind(|it| it.name().starts_with("erts-"));
            let stated = releases(top).find_map(|release| {
                let (mut parsed, _) = collector.companion(&release.child(OTP_VERSION)?.path())?;
                parsed.claims.pop()?.release.version
            });
            (stated, emulator.unwrap_or(libraries))
        };
        let own = libraries
            .children()
            .filter(|it| it.name().split('-').next().is_some_and(|it| self.has(it)));
        let files = own.flat_map(|folder| collector.below(folder, None)).collect();
        let claim = Claim::new(Ecosystem::Generic, self.name, &version.unwrap_or_default());
        collector.install(file, claim, root, files).unless_packaged = true;
    }
}

fn application_name(path: &str) -> Option<&str> {
    let (folder, name) = split_path(path.strip_suffix(".app")?);
    prefix_before(folder, "ebin").map(|_| name)
}

/// Lists the folders under `releases`, the last by name first.
fn releases(top: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    top.child("releases").into_iter().flat_map(Node::children).rev().take(MAX_RELEASES)
}

/// Tells the project's own applications, and those from git, from Hex packages of the same names.
fn origin(folder: Node<'_>, name: &str) -> Option<Origin> {
    let top = folder.parent()?.parent()?;
    // Mix builds into `_build/ENV/lib/NAME`, from the sources that it fetched into `deps/NAME`.
    let project = top.parent().filter(|it| it.name() == "_build").and_then(Node::parent);
    let fetched = project.and_then(|project| project.child("deps")).map(|deps| deps.child(name));
    if fetched.flatten().unwrap_or(folder).child(".git").is_some() {
        return Some(Origin::Git);
    }
    let is_the_release = releases(top).any(|it| it.child(&format!("{name}.rel")).is_some());
    (is_the_release || fetched.is_some_and(|sources| sources.is_none())).then_some(Origin::Folder)
}
