//! The advisories on NuGet packages and the .NET runtime.

use crate::advisory::rules::Route;
use crate::ecosystem::advisories::language::Language;
use crate::ecosystem::native;
use crate::inventory::Ecosystem::Nuget;
use crate::inventory::Package;

pub static DATABASE: Language = Language { name: "NuGet", ecosystem: Nuget, order: &Nuget };

/// Each row has the prefix of a runtime's package names, and the name of its upstream project.
const RUNTIMES: [(&str, &str); 2] = [
    ("microsoft.netcore.app.runtime.", "dotnet"),
    ("microsoft.aspnetcore.app.runtime.", "aspnet-core"),
];

/// Returns the upstream project's name if the package is one of the runtimes.
pub(super) fn runtime_project(name: &str) -> Option<&'static str> {
    let name = name.to_lowercase();
    RUNTIMES.iter().find(|(prefix, _)| name.starts_with(prefix)).map(|&(_, project)| project)
}

pub fn route(package: &Package, version: &str) -> Route {
    let mut route = DATABASE.route(package, version);
    if let Some(project) = runtime_project(&package.name) {
        route.lookups.extend(native::advisories::lookups(project, version));
    }
    route
}
