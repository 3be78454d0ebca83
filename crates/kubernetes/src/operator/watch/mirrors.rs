//! Keeps the registries' mirrors in step with OpenShift's three kinds of mirror set.

use std::borrow::Cow;

use k8s_openapi::ClusterResourceScope;
use kube::api::ObjectMeta;
use kube::{Resource, ResourceExt};
use layerprint_scanner::image::MirrorRule;
use serde::Deserialize;

use super::{Exists, Watched};
use crate::operator::Context;
use crate::operator::state::{MirrorSet, Sets};

/// The spec of any of the three kinds. Each kind has one of these lists.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    #[serde(alias = "repositoryDigestMirrors")]
    image_digest_mirrors: Vec<Rule>,
    image_tag_mirrors: Vec<Rule>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Rule {
    source: String,
    mirrors: Vec<String>,
    mirror_source_policy: String,
}

impl From<Spec> for MirrorSet {
    fn from(spec: Spec) -> Self {
        let rules = |rules: Vec<Rule>| {
            let rule = |Rule { source, mirrors, mirror_source_policy }| MirrorRule {
                never_contact_source: mirror_source_policy == "NeverContactSource",
                source,
                mirrors,
            };
            rules.into_iter().map(rule).collect()
        };
        Self { by_digest: rules(spec.image_digest_mirrors), by_tag: rules(spec.image_tag_mirrors) }
    }
}

fn change(context: &Context, change: impl FnOnce(&mut Sets)) {
    if context.mirror_sets.change(&context.config, change) {
        context.change(|index| index.update_all(None, |_, entry| entry.forget_attempts()));
    }
}

macro_rules! mirror_kind {
    ($name:ident, $group:literal, $version:literal, $kind:literal, $plural:literal) => {
        #[derive(Debug, Clone, Default, Deserialize)]
        #[serde(default)]
        pub struct $name {
            metadata: ObjectMeta,
            spec: Spec,
        }

        impl Watched for $name {
            const IF_ABSENT: Option<&'static str> = Some("its mirrors are not used");

            fn apply(self, context: &Context) {
                let id = ($kind, self.name_any());
                change(context, |sets| drop(sets.insert(id, self.spec.into())));
            }

            fn retain(context: &Context, _: Option<&str>, exists: Exists<'_>) {
                let stays = |(kind, name): &(&str, String)| *kind != $kind || exists("", name);
                change(context, |sets| sets.retain(|id, _| stays(id)));
            }
        }

        impl Resource for $name {
            type DynamicType = ();
            type Scope = ClusterResourceScope;

            fn kind((): &()) -> Cow<'_, str> {
                $kind.into()
            }

            fn group((): &()) -> Cow<'_, str> {
                $group.into()
            }

            fn version((): &()) -> Cow<'_, str> {
                $version.into()
            }

            fn plural((): &()) -> Cow<'_, str> {
                $plural.into()
            }

            fn meta(&self) -> &ObjectMeta {
                &self.metadata
            }

            fn meta_mut(&mut self) -> &mut ObjectMeta {
                &mut self.metadata
            }
        }
    };
}

mirror_kind!(
    DigestMirrorSet,
    "config.openshift.io",
    "v1",
    "ImageDigestMirrorSet",
    "imagedigestmirrorsets"
);
mirror_kind!(TagMirrorSet, "config.openshift.io", "v1", "ImageTagMirrorSet", "imagetagmirrorsets");
mirror_kind!(
    ContentSourcePolicy,
    "operator.openshift.io",
    "v1alpha1",
    "ImageContentSourcePolicy",
    "imagecontentsourcepolicies"
);
