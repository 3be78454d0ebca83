//! A real etcd and kube-apiserver on loopback, with layerprint's CRDs and without a node.
//!
//! Starting one takes seconds, so tests share [`Cluster::shared`] and each takes a namespace.

use std::fs::{self, File};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex};
use std::thread::sleep;
use std::time::{Duration, Instant};

use reqwest::Method;
use reqwest::blocking::Client;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::run;

/// Where the custom resources are served.
pub const REPORTS: &str = "/apis/layerprint.dev/v1alpha1";
/// The timeout is generous, since only a failing test waits this long.
const PATIENCE: Duration = Duration::from_mins(2);

/// Polls until `probe` gives a value.
#[track_caller]
pub fn eventually<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(value) = probe() {
            return value;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        sleep(Duration::from_millis(50));
    }
}

pub struct Cluster {
    api_server: Mutex<Option<Server>>,
    _etcd: Server,
    /// The API server's port, then etcd's two.
    ports: [u16; 3],
    token: String,
    client: Client,
    folder: TempDir,
}

impl Cluster {
    /// Returns the cluster that the whole test binary shares. Its servers end with the process.
    pub fn shared() -> &'static Self {
        static SHARED: LazyLock<Cluster> = LazyLock::new(Cluster::start);
        &SHARED
    }

    pub fn start() -> Self {
        layerprint_scanner::tls::install_provider();
        let folder = TempDir::new().expect("a temporary folder");
        let (ports, token) = (unused_ports(), format!("{:x}", fastrand::u128(..)));
        let certificate = "req -x509 -nodes -days 2 -newkey rsa:2048 -subj /CN=kubernetes \
            -keyout key.pem -out cert.pem -addext subjectAltName=IP:127.0.0.1 \
            -addext basicConstraints=critical,CA:FALSE";
        run(Command::new("openssl").args(certificate.split_whitespace()).current_dir(&folder))
            .success();
        let users = format!("{token},admin,admin,system:masters\n");
        fs::write(folder.path().join("tokens.csv"), users).expect("the folder is writable");
        let pem = fs::read(folder.path().join("cert.pem")).expect("openssl wrote it");
        let trusted = reqwest::Certificate::from_pem(&pem).expect("openssl wrote PEM");
        let client = Client::builder().no_proxy().tls_certs_only([trusted]).timeout(PATIENCE);

        let [_, port, peer_port] = ports;
        let etcd = format!(
            "etcd --data-dir etcd --unsafe-no-fsync --listen-peer-urls http://127.0.0.1:{peer_port} \
             --listen-client-urls http://127.0.0.1:{port} \
             --advertise-client-urls http://127.0.0.1:{port}"
        );
        let cluster = Self {
            api_server: Mutex::default(),
            _etcd: Server::start(&etcd, folder.path(), "rm -rf \"$PWD\""),
            client: client.build().expect("a client"),
            ports,
            token,
            folder,
        };
        cluster.restart_api_server();
        cluster.install_definitions();
        cluster
    }

    /// Kills the API server if it runs, starts it, and waits until it is ready.
    pub fn restart_api_server(&self) {
        let [port, etcd_port, _] = self.ports;
        let command = format!(
            "kube-apiserver --etcd-servers http://127.0.0.1:{etcd_port} --secure-port {port} \
             --bind-address 127.0.0.1 --advertise-address 192.0.2.1 \
             --endpoint-reconciler-type none --service-cluster-ip-range 10.96.0.0/24 \
             --authorization-mode RBAC --token-auth-file tokens.csv \
             --tls-cert-file cert.pem --tls-private-key-file key.pem \
             --service-account-issuer https://kubernetes.default.svc \
             --service-account-key-file key.pem --service-account-signing-key-file key.pem \
             --disable-admission-plugins ServiceAccount"
        );
        let mut server = self.api_server.lock().expect("no holder panics");
        drop(server.take());
        let Server(shell) = server.insert(Server::start(&command, self.folder.path(), ""));
        let log = self.folder.path().join("kube-apiserver.log");
        eventually("the API server", || {
            let has_ended = !matches!(shell.try_wait(), Ok(None));
            assert!(!has_ended, "{}", fs::read_to_string(&log).unwrap_or_default());
            self.request(Method::GET, "/readyz", &Value::Null).ok()
        });
    }

    /// An administrator's kubeconfig file, whose default namespace is `namespace`.
    pub fn kubeconfig(&self, namespace: &str) -> PathBuf {
        self.write_kubeconfig(namespace, &json!({"token": self.token}))
    }

    /// Returns a kubeconfig file for `user`, who may do only what a test binds to that name.
    pub fn kubeconfig_as(&self, user: &str, namespace: &str) -> PathBuf {
        self.write_kubeconfig(namespace, &json!({"token": self.token, "as": user}))
    }

    /// Creates a namespace that no other test has, and returns its name.
    pub fn namespace(&self) -> String {
        let name = format!("test-{}", serial_number());
        self.create("/api/v1/namespaces", &json!({"metadata": {"name": name}}));
        name
    }

    /// Marks `namespace` as watched by a running operator. Returns the path of its
    /// `NamespaceWatch`.
    pub fn mark_watched(&self, namespace: &str) -> String {
        let (name, now) = (format!("watch-{}", serial_number()), jiff::Timestamp::now());
        let lease = json!({"metadata": {"name": name, "labels": {"layerprint.dev/group": name}},
            "spec": {"renewTime": format!("{now:.6}"), "leaseDurationSeconds": 86_400}});
        self.create(&format!("/apis/coordination.k8s.io/v1/namespaces/{namespace}/leases"), &lease);
        let watches = format!("{REPORTS}/namespaces/{namespace}/namespacewatches");
        let watch = json!({"apiVersion": "layerprint.dev/v1alpha1", "kind": "NamespaceWatch",
            "metadata": {"name": name},
            "spec": {"operator": {"namespace": namespace, "name": name, "group": name},
                "watched": true, "since": "2020-01-01T00:00:00Z", "retentionSeconds": 604_800}});
        self.create(&watches, &watch);
        format!("{watches}/{name}")
    }

    /// Posts `object` to a collection, such as `/api/v1/namespaces/a/pods`.
    #[track_caller]
    pub fn create(&self, path: &str, object: &Value) -> Value {
        self.request(Method::POST, path, object).expect("the object is accepted")
    }

    /// Applies a JSON merge patch.
    #[track_caller]
    pub fn patch(&self, path: &str, changes: &Value) -> Value {
        self.request(Method::PATCH, path, changes).expect("the patch is accepted")
    }

    #[track_caller]
    pub fn delete(&self, path: &str) {
        self.request(Method::DELETE, path, &json!({"gracePeriodSeconds": 0})).expect("it exists");
    }

    #[track_caller]
    pub fn list(&self, path: &str) -> Vec<Value> {
        let mut list = self.request(Method::GET, path, &Value::Null).expect("it can be listed");
        serde_json::from_value(list["items"].take()).expect("a list has items")
    }

    /// Sends a request, and returns the response's JSON, or null if the response is not JSON.
    pub fn request(&self, method: Method, path: &str, body: &Value) -> Result<Value, String> {
        let format = if method == Method::PATCH { "merge-patch+json" } else { "json" };
        let request = self.client.request(method, format!("{}{path}", self.origin()));
        let request = request.header("content-type", format!("application/{format}"));
        let request = if body.is_null() { request } else { request.json(body) };
        let response =
            request.bearer_auth(&self.token).send().map_err(|error| error.to_string())?;
        if !response.status().is_success() {
            return Err(response.text().unwrap_or_default());
        }
        Ok(response.json().unwrap_or_default())
    }

    fn install_definitions(&self) {
        for definition in layerprint_kubernetes::api::definitions() {
            let path = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
            self.create(path, &json!(definition));
        }
        for definition in layerprint_kubernetes::api::definitions() {
            let path = format!("{REPORTS}/{}", definition.spec.names.plural);
            eventually(&path, || self.request(Method::GET, &path, &Value::Null).ok());
        }
    }

    fn origin(&self) -> String {
        format!("https://127.0.0.1:{}", self.ports[0])
    }

    fn write_kubeconfig(&self, namespace: &str, user: &Value) -> PathBuf {
        let authority = self.folder.path().join("cert.pem");
        let config = json!({
            "apiVersion": "v1", "kind": "Config", "current-context": "test",
            "clusters": [{"name": "test",
                "cluster": {"server": self.origin(), "certificate-authority": authority}}],
            "users": [{"name": "test", "user": user}],
            "contexts": [{"name": "test",
                "context": {"cluster": "test", "user": "test", "namespace": namespace}}],
        });
        let path = self.folder.path().join(format!("kubeconfig-{}", serial_number()));
        fs::write(&path, config.to_string()).expect("the folder is writable");
        path
    }
}

/// A program under a shell that kills it when its input closes, so that none outlives the tests.
struct Server(Child);

impl Server {
    fn start(command: &str, folder: &Path, afterwards: &str) -> Self {
        let program = command.split(' ').next().unwrap_or_default();
        let is_installed = Command::new(program).arg("--version").output().is_ok();
        assert!(is_installed, "{program} is not on PATH; `make test` installs it");
        let script = format!(
            "exec 3<&0; {command} & server=$!; {{ cat <&3; kill -9 $server; }} & wait $server\n\
             {afterwards}"
        );
        let log = File::create(folder.join(format!("{program}.log"))).expect("a writable folder");
        let mut shell = Command::new("sh");
        shell.args(["-c", &script]).current_dir(folder);
        Self(shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(log).spawn().expect("sh"))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // Waiting closes the input first.
        self.0.wait().ok();
    }
}

/// Picks ports below the kernel's ephemeral range, so that no socket takes them during a restart.
fn unused_ports() -> [u16; 3] {
    let bind = || TcpListener::bind(("127.0.0.1", fastrand::u16(10_000..30_000))).ok();
    let listeners = [(); 3].map(|()| eventually("a free port", bind));
    listeners.map(|listener| listener.local_addr().expect("a bound socket").port())
}

fn serial_number() -> usize {
    static NEXT: AtomicUsize = AtomicUsize::new(0);
    NEXT.fetch_add(1, Relaxed)
}
