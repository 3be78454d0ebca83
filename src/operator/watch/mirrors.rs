//! Keeps the registries' mirrors in step with OpenShift's ImageDigestMirrorSets.

use std::borrow::Cow;

use k8s_openapi::ClusterResourceScope;
use kube::api::ObjectMeta;
use kube::{Resource, ResourceExt};
use serde::Deserialize;

use super::{Exists, Watched};
use crate::image::MirrorRule;
use crate::operator::Context;
use crate::operator::state::Sets;

fn change(context: &Context, change: impl FnOnce(&mut Sets)) {
    if context.mirror_sets.change(&context.config, change) {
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
