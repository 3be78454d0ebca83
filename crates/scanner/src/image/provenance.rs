//! An image's supplier and base, read from what its builder wrote in the config.
//!
//! The annotations for a base give its name and digest but not its layers, so they do not help.

use std::collections::HashMap;

use serde::Deserialize;

use super::manifest::{RootFs, parse_json};

const SUPPLIER_LABELS: [&str; 4] =
    ["org.opencontainers.image.vendor", "vendor", "org.opencontainers.image.authors", "maintainer"];
const MAX_SUPPLIER_BYTES: usize = 256;

#[derive(Deserialize)]
struct Config {
    #[serde(rename = "config")]
    settings: Option<Settings>,
    rootfs: Option<RootFs>,
    history: Option<Vec<Step>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Settings {
    labels: Option<HashMap<String, String>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Buildpacks {
    run_image: RunImage,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RunImage {
    top_layer: String,
}

/// One instruction of a build.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Step {
    created: Option<String>,
    created_by: String,
    author: String,
    comment: String,
    empty_layer: bool,
}

#[derive(Default)]
pub(super) struct Provenance {
    /// This is `None` if the config does not show the base, or the image has none.
    pub base_layers: Option<u32>,
    pub supplier: Option<String>,
}

impl Provenance {
    /// An image still runs if these parts of its config are malformed, so they give an empty result
    /// rather than an error.
    pub fn of(config: &[u8], layers: usize) -> Self {
        let Ok(config) = parse_json::<Config>("config", config) else { return Self::default() };
        let base = config.by_buildpacks().or_else(|| by_history(config.history.as_ref()?, layers));
        let supplier = SUPPLIER_LABELS.into_iter().find_map(|name| config.label(name));
        Self {
            base_layers: base.and_then(|base| base.try_into().ok()),
            supplier: supplier.filter(|it| it.len() <= MAX_SUPPLIER_BYTES).map(Into::into),
        }
    }
}

impl Config {
    fn label(&self, name: &str) -> Option<&str> {
        let value = self.settings.as_ref()?.labels.as_ref()?.get(name)?.trim();
        Some(value).filter(|value| !value.is_empty())
    }

    /// Cloud Native Buildpacks name the top layer of the image that they built on.
    fn by_buildpacks(&self) -> Option<usize> {
        let label = self.label("io.buildpacks.lifecycle.metadata")?;
        let top = serde_json::from_str::<Buildpacks>(label).ok()?.run_image.top_layer;
        Some(self.rootfs.as_ref()?.diff_ids.as_ref()?.iter().position(|id| *id == top)? + 1)
    }
}

/// The base ends where the last build that added a layer begins.
fn by_history(history: &[Step], layers: usize) -> Option<usize> {
    let layers_in = |steps: &[Step]| steps.iter().filter(|step| !step.empty_layer).count();
    let top = history.iter().rposition(|step| !step.empty_layer)?;
    // Reproducible builds give every step the same time.
    let has_times = history.iter().any(|step| step.created != history[0].created);
    let start = (1..=top).rfind(|&at| history[at].starts_build(&history[at - 1], has_times))?;
    Some(layers_in(&history[..start])).filter(|&base| base > 0 && layers_in(history) == layers)
}

impl Step {
    fn starts_build(&self, previous: &Self, has_times: bool) -> bool {
        // Docker gives an instruction the time of the next layer of the same build.
        let is_same_build = has_times && self.created == previous.created;
        self.names_base()
            || self.builder() != previous.builder()
            || (previous.sets_command() && !is_same_build)
    }

    /// Buildah and Podman name the base image in a step's comment.
    fn names_base(&self) -> bool {
        self.comment.starts_with("FROM ")
    }

    /// Jib, ko and apko put their name in `author`, and other builders in `comment`.
    fn builder(&self) -> &str {
        if self.author.is_empty() && !self.names_base() { &self.comment } else { &self.author }
    }

    /// Most Dockerfiles end with `CMD` or `ENTRYPOINT`.
    fn sets_command(&self) -> bool {
        let instruction = self.created_by.trim_start_matches("/bin/sh -c #(nop)").trim_start();
        instruction.starts_with("CMD ") || instruction.starts_with("ENTRYPOINT ")
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::Provenance;

    fn base_layers(config: &[u8], layers: usize) -> Option<u32> {
        Provenance::of(config, layers).base_layers
    }

    #[test]
    fn the_supplier_is_the_vendor_or_else_the_maintainer() {
        let supplier = |vendor: &str| {
            let labels = json!({"org.opencontainers.image.vendor": vendor, "maintainer": "Team"});
            Provenance::of(json!({"config": {"Labels": labels}}).to_string().as_bytes(), 1).supplier
        };
        assert_eq!([supplier("Firm"), supplier(" ")], [Some("Firm".into()), Some("Team".into())]);
    }

    /// Each step is `TIME|INSTRUCTION|AUTHOR|COMMENT`, and only `ADD`, `COPY` and `RUN` add a layer.
    fn base_of(steps: &[&str]) -> Option<u32> {
        let adds = |step: &str| ["ADD", "COPY", "RUN"].iter().any(|word| step.contains(word));
        let history = steps.iter().map(|step| {
            let fields: Vec<_> = step.split('|').chain(["", ""]).collect();
            json!({"created": fields[0], "created_by": fields[1], "author": fields[2],
                "comment": fields[3], "empty_layer": !adds(step)})
        });
        let config = json!({"history": history.collect::<Vec<_>>()}).to_string();
        base_layers(config.as_bytes(), steps.iter().filter(|step| adds(step)).count())
    }

    #[test]
    fn the_base_ends_where_the_last_build_begins() {
        let command = "1|/bin/sh -c #(nop)  CMD [\"sh\"]";
        let cases: [(&[&str], _); 8] = [
            (&["1|ADD /", command, "2|RUN a", "2|CMD b", "3|COPY c", "3|CMD d"], Some(2)),
            (&["1|ADD /", command, "2|RUN a", "3|ENTRYPOINT b", "3|COPY c"], Some(1)),
            (&["1|ADD /", command, "1|COPY c"], Some(1)),
            (&["1|ADD /||debuerreotype", "2|RUN a||buildkit", "3|RUN b||buildkit"], Some(1)),
            (&["1|ADD /", "1|RUN a", "2|RUN b||FROM base", "3|RUN c"], Some(2)),
            (&["0|ADD /", "0|COPY a|Jib|dependencies", "0|COPY b|Jib|classes"], Some(1)),
            (&["1|ADD /", "2|RUN a", "2|CMD b"], None),
            (&[], None),
        ];
        for (steps, expected) in cases {
            assert_eq!(base_of(steps), expected, "{steps:?}");
        }
    }

    #[test]
    fn a_history_that_does_not_fit_the_layers_tells_nothing() {
        let history = json!([{}, {"comment": "FROM base"}]);
        let config = json!({"history": history}).to_string();
        assert_eq!([2, 3].map(|layers| base_layers(config.as_bytes(), layers)), [Some(1), None]);
        assert_eq!(base_layers(br#"{"history": 7}"#, 2), None);
    }

    #[test]
    fn buildpacks_name_the_top_layer_of_their_base() {
        let metadata = json!({"runImage": {"topLayer": "b"}}).to_string();
        let config = json!({"rootfs": {"diff_ids": ["a", "b", "c"]},
            "config": {"Labels": {"io.buildpacks.lifecycle.metadata": metadata}}});
        assert_eq!(base_layers(config.to_string().as_bytes(), 3), Some(2));
    }
}
