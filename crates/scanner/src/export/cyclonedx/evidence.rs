//! A package's evidence in CycloneDX's own terms.

use serde::Serialize;

use crate::inventory::{self, Package};

#[derive(Serialize)]
pub struct Evidence<'a> {
    identity: [Identity; 1],
    occurrences: [Occurrence<'a>; 1],
}

#[derive(Serialize)]
struct Identity {
    field: &'static str,
    confidence: f64,
    methods: &'static [Method],
}

/// One way in which a package was identified. The schema demands a confidence; ours only rank the
/// evidence and are not probabilities.
#[derive(Serialize)]
struct Method {
    technique: &'static str,
    confidence: f64,
}

#[derive(Serialize)]
struct Occurrence<'a> {
    location: &'a str,
}

const fn metadata(confidence: f64) -> Method {
    Method { technique: "manifest-analysis", confidence }
}

const fn contents(confidence: f64) -> Method {
    Method { technique: "hash-comparison", confidence }
}

impl<'a> Evidence<'a> {
    pub fn of(package: &'a Package) -> Self {
        use inventory::Evidence::{Conflict, Declared, Fingerprint, Inferred, Modified, Verified};
        let methods: &[Method] = match package.evidence {
            Verified => &const { [metadata(1.0), contents(1.0)] },
            Declared => &const { [metadata(0.8)] },
            Fingerprint if package.version.is_none() => {
                &[Method { technique: "filename", confidence: 0.5 }]
            }
            Fingerprint => &const { [contents(0.9)] },
            Inferred => &[Method { technique: "source-code-analysis", confidence: 0.6 }],
            Modified => &const { [metadata(0.5), contents(0.0)] },
            Conflict => &const { [metadata(0.0), contents(0.9)] },
        };
        let confidence = methods.iter().map(|method| method.confidence).fold(0.0, f64::max);
        Self {
            identity: [Identity { field: "purl", confidence, methods }],
            occurrences: [Occurrence { location: package.location.as_str() }],
        }
    }
}
