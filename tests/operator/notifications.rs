//! The webhook.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use axum::response::IntoResponse;
use http::StatusCode;
use kube::ResourceExt;
use layerprint_kubernetes::api::{ContainerSBOM, label};
use serde_json::{Value, json};

use super::advisories::rated;
use super::ages::{build, deploy};
use super::tenant::{Tenant, image};
use crate::support::cluster::eventually;
use crate::support::documents::items;
use crate::support::feed_server::Server;
use crate::support::feeds::{Folder, advisory, archive, with};
use crate::support::registry::Registry;

struct Receiver {
    server: Server,
    is_down: Arc<AtomicBool>,
    delivered: Arc<Mutex<Vec<Value>>>,
}

impl Receiver {
    fn start() -> Self {
        let (is_down, delivered) =
            (Arc::<AtomicBool>::default(), Arc::<Mutex<Vec<Value>>>::default());
        let (down, log) = (Arc::clone(&is_down), Arc::clone(&delivered));
        let server = Server::start(move |request, _| {
            if down.load(Relaxed) {
                return StatusCode::SERVICE_UNAVAILABLE.into_response();
            }
            log.lock().unwrap().push(serde_json::from_slice(request.body()).unwrap());
            "ok".into_response()
        });
        Self { server, is_down, delivered }
    }

    fn flags(&self, registry: &Registry, feed: &Folder) -> String {
        format!(
            "--plain-http={} --advisories={} --advisory-interval=1s --webhook={}secret --webhook-interval=1s",
            registry.host,
            feed.path().display(),
            self.server.url
        )
    }

    /// Waits for that many messages, and describes each by its kind and its findings' ids.
    fn messages(&self, count: usize) -> Vec<String> {
        let all = eventually("a message", || {
            Some(self.delivered.lock().unwrap().clone()).filter(|it| it.len() >= count)
        });
        let words = |message: &Value| {
            let ids = items(&message["findings"]).iter().map(|it| &it["id"]);
            [&message["kind"]]
                .into_iter()
                .chain(ids)
                .map(|it| it.as_str().unwrap())
                .collect::<Vec<_>>()
                .join(" ")
        };
        all.iter().map(words).collect()
    }
}

fn wait_until_recorded(tenant: &Tenant<'_>, count: usize) {
    eventually("the records", || {
        let reports = tenant.reports::<ContainerSBOM>();
        let recorded = reports.iter().filter(|it| it.annotations().contains_key(label::ANNOUNCED));
        (recorded.count() == count).then_some(())
    });
}

#[test]
fn a_finding_is_announced_once_despite_an_outage_a_rebuild_a_restart_and_two_replicas() {
    let (tenant, registry, receiver) = (Tenant::new(), Registry::start(), Receiver::start());
    let mut records = vec![rated("TEST-1", "HIGH"), rated("TEST-2", "MEDIUM")];
    let feed = Folder::of("PyPI", &records);
    deploy(&tenant, "web", "one", &build(&registry, "app", "1.0"));
    deploy(&tenant, "api", "api", &build(&registry, "api", "2.0"));
    let start = |name| {
        tenant.operator(&format!(
            "{} --identity={name} --lease-duration=3s",
            receiver.flags(&registry, &feed)
        ))
    };
    let replicas = ["a", "b"].map(start);
    assert_eq!(receiver.messages(1), ["Summary TEST-1"]);
    wait_until_recorded(&tenant, 2);

    receiver.is_down.store(true, Relaxed);
    records.push(rated("TEST-3", "CRITICAL"));
    feed.put("PyPI", &archive(&records));
    eventually("a second attempt", || (receiver.server.requests().len() >= 3).then_some(()));
    assert!(replicas.iter().all(|it| !it.log().contains("secret")));
    tenant.delete("pods", "one");
    deploy(&tenant, "web", "two", &build(&registry, "app", "1.1"));
    drop(replicas);
    let _replicas = ["c", "d"].map(start);
    receiver.is_down.store(false, Relaxed);
    assert_eq!(receiver.messages(2)[1], "NewFindings TEST-3");
    wait_until_recorded(&tenant, 3);

    deploy(&tenant, "web", "three", &build(&registry, "app", "1.2"));
    wait_until_recorded(&tenant, 4);
    tenant.delete("pods", "two");
    // A finding that reaches the chosen severity is new then.
    records[1] = rated("TEST-2", "HIGH");
    feed.put("PyPI", &archive(&records));
    assert_eq!(
        receiver.messages(3),
        ["Summary TEST-1", "NewFindings TEST-3", "NewFindings TEST-2"]
    );
}

#[test]
fn the_first_scan_is_one_short_summary_in_which_an_images_text_stays_text() {
    const NAME: &str = "<!channel>`&<https://a.test|b>";
    let (tenant, registry, receiver) = (Tenant::new(), Registry::start(), Receiver::start());
    let hostile = advisory("A-1", "npm", NAME, "introduced=0");
    let many: Vec<_> = (0..300).map(|number| rated(&format!("TEST-{number}"), "HIGH")).collect();
    let feed = Folder::of("PyPI", &many)
        .and("npm", &[with(hostile, "database_specific", json!({"severity": "CRITICAL"}))]);
    for number in 0..4 {
        tenant.run(
            &format!("pod{number}"),
            &registry.push(&image(&format!("alpha==1.{number}")), &format!("app{number}")),
        );
    }
    let manifest = json!({"name": NAME, "version": "1.0.0"}).to_string();
    let layer = crate::support::LayerBuilder::default()
        .file("app/node_modules/a/package.json", manifest)
        .file("app/node_modules/a/index.js", "");
    tenant.run("hostile", &registry.push(&crate::support::TestImage::new([layer]), "hostile"));
    let _operator = tenant.operator(&receiver.flags(&registry, &feed));
    wait_until_recorded(&tenant, 5);

    let [summary] = &receiver.delivered.lock().unwrap().clone()[..] else { panic!("one message") };
    assert_eq!(summary["counts"], json!({"critical": 1, "high": 1200}));
    assert_eq!(summary["findings"][0]["package"], NAME);
    let text = summary["text"].as_str().unwrap();
    assert!(text.contains("`&lt;!channel&gt;'&amp;&lt;") && !text.contains('<'), "{text}");
    assert_eq!((text.lines().count(), items(&summary["findings"]).len()), (12, 20), "{text}");
}
