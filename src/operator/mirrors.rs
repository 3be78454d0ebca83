//! Keeps the registries' mirrors in step with OpenShift's ImageDigestMirrorSets.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Mutex;

use k8s_openapi::ClusterResourceScope;
use kube::api::ObjectMeta;
use kube::{Resource, ResourceExt};
use serde::Deserialize;

use super::watch::{Exists, Watched};
use super::{Config, Context, locked};
use crate::image::{MirrorRule, Mirrors};

/// The rules of each set, by its name.
pub struct MirrorSets(Mutex<BTreeMap<String, Vec<MirrorRule>>>);

impl MirrorSets {
    pub fn new(config: &Config) -> Self {
        config.registries.set_mirrors(Mirrors(config.mirrors.clone()));
        Self(Mutex::default())
    }
}

fn change(context: &Context, change: impl FnOnce(&mut BTreeMap<String, Vec<MirrorRule>>)) {
    let mut sets = locked(&context.mirror_sets.0);
    let before = sets.clone();
    change(&mut sets);
    if *sets != before {
        let rules = context.config.mirrors.iter().chain(sets.values().flatten());
        context.config.registries.set_mirrors(Mirrors(rules.cloned().collect()));
        context.change(|index| index.update_all(None, |_, entry| entry.forget_attempts()));
    }
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct MirrorSet {
    metadata: ObjectMeta,
    spec: Spec,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    image_digest_mirrors: Vec<Rule>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Rule {
    source: String,
    mirrors: Vec<String>,
    mirror_source_policy: String,
}

impl Watched for MirrorSet {
    const IF_ABSENT: Option<&'static str> = Some("only the mirrors of --mirror are used");

    fn apply(self, context: &Context) {
        let name = self.name_any();
        let rules = self.spec.image_digest_mirrors.into_iter().map(|rule| MirrorRule {
            never_contact_source: rule.mirror_source_policy == "NeverContactSource",
            source: rule.source,
            mirrors: rule.mirrors,
        });
        change(context, |sets| drop(sets.insert(name, rules.collect())));
    }

    fn delete(self, context: &Context) {
        change(context, |sets| drop(sets.remove(&self.name_any())));
    }

    fn retain(context: &Context, _: Option<&str>, exists: Exists<'_>) {
        change(context, |sets| sets.retain(|name, _| exists("", name)));
    }
}

impl Resource for MirrorSet {
    type DynamicType = ();
    type Scope = ClusterResourceScope;

    fn kind((): &()) -> Cow<'_, str> {
        "ImageDigestMirrorSet".into()
    }

    fn group((): &()) -> Cow<'_, str> {
        "config.openshift.io".into()
    }

    fn version((): &()) -> Cow<'_, str> {
        "v1".into()
    }

    fn plural((): &()) -> Cow<'_, str> {
        "imagedigestmirrorsets".into()
    }

    fn meta(&self) -> &ObjectMeta {
        &self.metadata
    }

    fn meta_mut(&mut self) -> &mut ObjectMeta {
        &mut self.metadata
    }
}
