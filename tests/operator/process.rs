//! A running `layerprint operator`.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::thread;

use tempfile::TempDir;

use crate::support::cluster::eventually;
use crate::support::{layerprint, run};

pub struct Operator {
    process: Child,
    log: Arc<Mutex<String>>,
    address: String,
    _cache: TempDir,
}

/// Builds the operator's command, without choosing namespaces. `flags` are split at spaces.
pub fn command(kubeconfig: &Path, flags: &str) -> Command {
    let mut command = layerprint();
    command.env("KUBECONFIG", kubeconfig).env_remove("RUST_LOG");
    command.args(["operator", "--listen=127.0.0.1:0"]).args(flags.split_whitespace());
    if !flags.contains("--usage-interval") {
        command.arg("--usage-interval=0s");
    }
    command
}

impl Operator {
    /// Starts the operator and waits until it is ready. Its cache is new, unless `--cache-dir` is
    /// given.
    pub fn start(command: &mut Command) -> Self {
        let operator = Self::start_unready(command);
        eventually("readiness", || operator.get("/readyz"));
        operator
    }

    pub fn start_unready(command: &mut Command) -> Self {
        let cache = TempDir::new().unwrap();
        command.env("LAYERPRINT_CACHE_DIR", cache.path()).stderr(Stdio::piped());
        let (mut process, log) = (command.spawn().unwrap(), Arc::<Mutex<String>>::default());
        let (lines, sink) = (BufReader::new(process.stderr.take().unwrap()).lines(), log.clone());
        thread::spawn(move || {
            lines.map_while(Result::ok).for_each(|line| *sink.lock().unwrap() += &(line + "\n"));
        });
        let mut operator = Self { process, log, address: String::new(), _cache: cache };
        operator.address = eventually("the operator's port", || {
            assert_eq!(operator.process.try_wait().unwrap(), None);
            Some(operator.log().split_once("listening address=")?.1.lines().next()?.to_owned())
        });
        operator
    }

    pub fn log(&self) -> String {
        self.log.lock().unwrap().clone()
    }

    pub fn pid(&self) -> u32 {
        self.process.id()
    }

    /// Returns the response's body, or `None` if the request did not succeed.
    pub fn get(&self, path: &str) -> Option<String> {
        let client = reqwest::blocking::Client::builder().no_proxy().tls_certs_only([]).build();
        let response = client.unwrap().get(format!("http://{}{path}", self.address)).send().ok()?;
        response.error_for_status().ok()?.text().ok()
    }

    /// Each series without its `layerprint_` prefix, and its value.
    pub fn series(&self) -> Vec<(String, String)> {
        let text = eventually("metrics", || self.get("/metrics"));
        let lines =
            text.lines().filter_map(|line| line.strip_prefix("layerprint_")?.rsplit_once(' '));
        lines.map(|(series, value)| (series.to_owned(), value.to_owned())).collect()
    }

    /// The sum of the whole-numbered series that start with `prefix`.
    pub fn metric(&self, prefix: &str) -> u64 {
        let matching = self.series().into_iter().filter(|(series, _)| series.starts_with(prefix));
        matching.map(|(_, value)| value.parse::<u64>().unwrap()).sum()
    }

    #[track_caller]
    pub fn wait_for(&self, prefix: &str, at_least: u64) {
        eventually(prefix, || (self.metric(prefix) >= at_least).then_some(()));
    }

    /// Waits until no queue holds anything.
    #[track_caller]
    pub fn settle(&self) {
        let mut idle_polls = 0;
        eventually("the queues to empty", || {
            idle_polls = if self.metric("queue_") == 0 { idle_polls + 1 } else { 0 };
            (idle_polls == 3).then_some(())
        });
    }

    /// Stops the operator with SIGTERM, as the kubelet would. Dropping it sends SIGKILL instead.
    pub fn stop(mut self) {
        run(Command::new("sh").args(["-c", &format!("kill {}", self.pid())])).success();
        assert_eq!(self.process.wait().unwrap().code(), Some(0));
    }
}

impl Drop for Operator {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
        if thread::panicking() {
            eprintln!("{}", self.log());
        }
    }
}
