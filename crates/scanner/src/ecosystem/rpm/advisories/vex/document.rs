//! The parts of a CSAF VEX document that matching needs.

use std::fmt;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use jiff::Timestamp;
use serde::de::Visitor;
use serde::{Deserialize, Deserializer};

#[derive(Deserialize)]
pub struct Document {
    #[serde(rename = "document")]
    pub header: Header,
    #[serde(default)]
    pub product_tree: ProductTree,
    pub vulnerabilities: [Vulnerability; 1],
}

#[derive(Deserialize)]
pub struct Header {
    pub tracking: Tracking,
    pub aggregate_severity: Option<Text>,
}

#[derive(Deserialize)]
pub struct Tracking {
    pub id: String,
    pub initial_release_date: Option<Timestamp>,
    pub current_release_date: Option<Timestamp>,
}

#[derive(Deserialize)]
pub struct Text {
    pub text: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ProductTree {
    pub branches: Vec<Branch>,
    pub relationships: Vec<Relationship>,
}

#[derive(Deserialize)]
pub struct Branch {
    #[serde(default)]
    pub branches: Vec<Branch>,
    pub product: Option<Product>,
}

#[derive(Deserialize)]
pub struct Product {
    pub product_id: ProductId,
    pub product_identification_helper: Option<Identifier>,
}

/// A platform has a CPE, and a component has a purl.
#[derive(Deserialize)]
pub struct Identifier {
    pub cpe: Option<Box<str>>,
    pub purl: Option<Box<str>>,
}

/// Gives an id to one component on one platform.
#[derive(Deserialize)]
pub struct Relationship {
    #[serde(rename = "full_product_name")]
    pub pair: Pair,
    #[serde(rename = "product_reference")]
    pub component: ProductId,
    #[serde(rename = "relates_to_product_reference")]
    pub platform: ProductId,
}

#[derive(Deserialize)]
pub struct Pair {
    pub product_id: ProductId,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Vulnerability {
    pub cve: Option<String>,
    pub title: String,
    pub product_status: ProductStatus,
    pub remediations: Vec<Remark>,
    pub threats: Vec<Remark>,
    pub scores: Vec<Score>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ProductStatus {
    pub fixed: Vec<ProductId>,
    pub known_affected: Vec<ProductId>,
    pub under_investigation: Vec<ProductId>,
    pub known_not_affected: Vec<ProductId>,
}

/// A remediation or a threat.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Remark {
    pub category: String,
    pub details: String,
    pub url: String,
    pub product_ids: Vec<ProductId>,
}

#[derive(Deserialize)]
pub struct Score {
    pub cvss_v2: Option<Vector>,
    pub cvss_v3: Option<Vector>,
    pub cvss_v4: Option<Vector>,
    #[serde(default)]
    pub products: Vec<ProductId>,
}

#[derive(Deserialize)]
pub struct Vector {
    #[serde(rename = "vectorString")]
    pub text: String,
}

/// The hash of a product's id. The ids are long and often repeated, and make up most of a document.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ProductId(u64);

impl<'de> Deserialize<'de> for ProductId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Hashing;
        impl Visitor<'_> for Hashing {
            type Value = ProductId;

            fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.write_str("a product's id")
            }

            fn visit_str<E>(self, id: &str) -> Result<ProductId, E> {
                Ok(ProductId(BuildHasherDefault::<DefaultHasher>::new().hash_one(id)))
            }
        }
        deserializer.deserialize_str(Hashing)
    }
}
