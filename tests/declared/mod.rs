//! What the binary reads from package managers' metadata.

mod binaries;
mod damage;
mod details;
mod dotnet;
mod go;
mod java;
mod languages;
mod layers;
mod namesakes;
mod npm;
mod origins;
mod python;
mod rpm;
mod stores;
mod systems;
mod versions;
