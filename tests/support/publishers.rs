//! Invented advisories in the formats of the publishers that OSV does not carry.

use std::fmt::Write;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::feeds::Folder;
use super::gzip;

pub const VEX_ARCHIVE: &str = "Red Hat VEX/vex.tar.zst";

/// One of Red Hat's VEX documents.
#[derive(Clone)]
pub struct Vex(pub Value);

impl Vex {
    pub fn of(cve: &str, severity: &str) -> Self {
        let now = Timestamp::now();
        let tracking = json!({"id": cve, "initial_release_date": now, "current_release_date": now});
        Self(json!({
            "document": {"aggregate_severity": {"text": severity}, "tracking": tracking},
            "product_tree": {"branches": [{"branches": []}], "relationships": []},
            "vulnerabilities": [{"cve": cve, "product_status": {}, "remediations": [], "threats": []}],
        }))
    }

    /// States `status` of a package on a platform. `platform` is the end of a CPE, such as
    /// `enterprise_linux:9`, and `package` the end of a purl, such as `zlib@1.2-3.el9?arch=src`.
    #[must_use]
    pub fn with(mut self, status: &str, platform: &str, package: &str) -> Self {
        let (tree, id) = (&mut self.0["product_tree"], format!("{platform}/{package}"));
        let cpe = json!({"cpe": format!("cpe:/o:redhat:{platform}")});
        let purl = json!({"purl": format!("pkg:rpm/redhat/{package}")});
        for (id, helper) in [(platform, cpe), (package, purl)] {
            let product = json!({"product_id": id, "product_identification_helper": helper});
            push(&mut tree["branches"][0]["branches"], json!({"product": product}));
        }
        let pair = json!({"full_product_name": {"product_id": id}, "product_reference": package,
            "relates_to_product_reference": platform});
        push(&mut tree["relationships"], pair);
        push(&mut self.0["vulnerabilities"][0]["product_status"][status], id.into());
        self
    }

    /// Adds a remediation or a threat to the product that was stated last.
    #[must_use]
    pub fn remark(mut self, category: &str, details: &str) -> Self {
        let pairs = self.0["product_tree"]["relationships"].as_array().unwrap();
        let id = pairs.last().unwrap()["full_product_name"]["product_id"].clone();
        let list = if category == "impact" { "threats" } else { "remediations" };
        let url = format!("https://access.redhat.com/errata/{details}");
        let remark =
            json!({"category": category, "details": details, "url": url, "product_ids": [id]});
        push(&mut self.0["vulnerabilities"][0][list], remark);
        self
    }

    pub fn path(&self) -> String {
        let id = self.0["document"]["tracking"]["id"].as_str().unwrap().to_lowercase();
        format!("{}/{id}.json", &id[4..8])
    }
}

fn push(list: &mut Value, item: Value) {
    match list.as_array_mut() {
        Some(items) => items.push(item),
        None => *list = json!([item]),
    }
}

pub fn vex_archive(documents: &[Vex]) -> Vec<u8> {
    let mut tar = tar::Builder::new(Vec::new());
    for document in documents {
        let (text, mut header) = (document.0.to_string(), tar::Header::new_gnu());
        header.set_size(text.len() as u64);
        tar.append_data(&mut header, document.path(), text.as_bytes()).unwrap();
    }
    zstd::bulk::compress(&tar.into_inner().unwrap(), 1).unwrap()
}

/// One important update of today. `references` is XML, and `build` reads like `zlib 1.2 3.fc43`.
pub fn update(id: &str, kind: &str, references: &str, build: &str) -> String {
    let [name, version, release] = build.split(' ').collect::<Vec<_>>()[..] else {
        panic!("{build}")
    };
    format!(
        r#"<update type="{kind}"><id>{id}</id><issued date="{}"/><severity>important</severity>
        <references>{references}</references><pkglist><collection>
        <package name="{name}" version="{version}" release="{release}" epoch="0" arch="x86_64"/>
        </collection></pkglist></update>"#,
        Timestamp::now().strftime("%F %R")
    )
}

/// One of Oracle's errata of today, on release 9. Each fix reads like `x86_64 zlib 0:1.2-3.el9`.
pub fn erratum(id: &str, cve: &str, fixes: &[&str]) -> String {
    let mut criteria = String::new();
    for fix in fixes {
        let [architecture, name, version] = fix.split(' ').collect::<Vec<_>>()[..] else {
            panic!("{fix}")
        };
        write!(
            criteria,
            r#"<criteria operator="AND"><criterion comment="Oracle Linux arch is {architecture}"/>
            <criteria operator="OR"><criterion comment="{name} is earlier than {version}"/></criteria></criteria>"#
        )
        .unwrap();
    }
    format!(
        r#"<definition><metadata><title>{id}: an update</title><advisory><severity>MODERATE</severity>
        <issued date="{}"/><cve>{cve}</cve></advisory></metadata><criteria operator="AND">
        <criterion comment="Oracle Linux 9 is installed"/><criteria operator="OR">{criteria}</criteria>
        </criteria></definition>"#,
        Timestamp::now().strftime("%F")
    )
}

impl Folder {
    #[must_use]
    pub fn with_vex(self, documents: &[Vex]) -> Self {
        self.write("Red Hat VEX/archive_latest.txt", "vex.tar.zst\n");
        self.write(VEX_ARCHIVE, vex_archive(documents));
        self
    }

    /// Writes a yum repository at `path`, such as `Fedora/43`.
    #[must_use]
    pub fn with_updates(self, path: &str, updates: &[String]) -> Self {
        let xml = format!("<updates>{}</updates>", updates.concat());
        let metadata = format!(
            r#"<repomd><data type="updateinfo"><checksum>{}</checksum>
            <location href="repodata/updateinfo.xml.gz"/></data></repomd>"#,
            super::sha256(xml.as_bytes())
        );
        self.write(&format!("{path}/repodata/repomd.xml"), metadata);
        self.write(&format!("{path}/repodata/updateinfo.xml.gz"), gzip(xml.as_bytes()));
        self
    }

    #[must_use]
    pub fn with_oval(self, errata: &[String]) -> Self {
        let xml = format!(
            "<oval_definitions><definitions>{}</definitions></oval_definitions>",
            errata.concat()
        );
        let mut packed = Vec::new();
        let mut encoder = bzip2::read::BzEncoder::new(xml.as_bytes(), bzip2::Compression::fast());
        std::io::copy(&mut encoder, &mut packed).unwrap();
        self.write("Oracle Linux/com.oracle.elsa-all.xml.bz2", packed);
        self
    }
}
