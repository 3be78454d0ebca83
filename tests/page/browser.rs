//! Drives chromium through its debugging protocol, over a pipe.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

/// Chromium reads commands from descriptor 3, and answers on 4. Its sandbox refuses to run as root.
const START: &str = "exec chromium --headless --remote-debugging-pipe --user-data-dir=profile \
    --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-sync \
    --disable-component-update '--host-resolver-rules=MAP * ~NOTFOUND' --window-size=1280,900 \
    $([ \"$(id -u)\" = 0 ] && echo --no-sandbox) 3<&0 4>&1 >/dev/null 2>&1";

pub struct Browser {
    process: Child,
    answers: BufReader<ChildStdout>,
    session: Option<Value>,
    _folder: TempDir,
}

impl Browser {
    /// Opens `html` in a new browser, and returns once the page has loaded.
    pub fn showing(html: &[u8]) -> Self {
        Self::showing_at(html, "")
    }

    /// `fragment` is the end of the page's address, from the `#` on.
    pub fn showing_at(html: &[u8], fragment: &str) -> Self {
        let folder = TempDir::new().unwrap();
        std::fs::write(folder.path().join("page.html"), html).unwrap();
        let url = format!("file://{}/page.html{fragment}", folder.path().display());
        let mut command = Command::new("sh");
        command.args(["-c", START]).current_dir(&folder).env("HOME", folder.path());
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let answers = BufReader::new(process.stdout.take().unwrap());
        let mut browser = Self { process, answers, session: None, _folder: folder };

        let mut target = browser.call("Target.createTarget", &json!({"url": "about:blank"}));
        target["flatten"] = json!(true);
        browser.session = Some(browser.call("Target.attachToTarget", &target)["sessionId"].take());
        browser.call("Page.enable", &json!({}));
        browser.call("Page.navigate", &json!({"url": url}));
        while browser.evaluate("location.protocol + document.readyState") != "file:complete" {
            std::thread::sleep(std::time::Duration::from_millis(50));
        }
        browser
    }

    pub fn evaluate(&mut self, expression: &str) -> Value {
        let request =
            json!({"expression": expression, "returnByValue": true, "awaitPromise": true});
        let mut result = self.call("Runtime.evaluate", &request);
        assert_eq!(result.get("exceptionDetails"), None, "{expression}");
        result["result"]["value"].take()
    }

    /// The text of each element that matches.
    pub fn texts(&mut self, selector: &str) -> Vec<String> {
        let all = format!("[...document.querySelectorAll({})]", json!(selector));
        serde_json::from_value(self.evaluate(&format!("{all}.map((it) => it.textContent)")))
            .unwrap()
    }

    pub fn click(&mut self, selector: &str) {
        self.evaluate(&format!("document.querySelector({}).click()", json!(selector)));
    }

    /// Types into a field, or chooses from a menu.
    pub fn enter(&mut self, selector: &str, value: &str) {
        let (selector, value) = (json!(selector), json!(value));
        self.evaluate(&format!(
            "Object.assign(document.querySelector({selector}), {{value: {value}}})\
             .dispatchEvent(new Event('input', {{bubbles: true}}))"
        ));
    }

    pub fn call(&mut self, method: &str, parameters: &Value) -> Value {
        let mut request = json!({"id": 1, "method": method, "params": parameters});
        if let Some(session) = &self.session {
            request["sessionId"] = session.clone();
        }
        write!(self.process.stdin.as_ref().unwrap(), "{request}\0").unwrap();
        loop {
            let mut bytes = Vec::new();
            self.answers.read_until(0, &mut bytes).unwrap();
            assert_eq!(bytes.pop(), Some(0), "chromium ended, or is not on PATH");
            let mut message: Value = serde_json::from_slice(&bytes).unwrap();
            if message["id"] == 1 {
                assert_eq!(message.get("error"), None, "{method}");
                return message["result"].take();
            }
        }
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // Waiting closes the pipe, which makes Chromium exit.
        self.process.wait().ok();
    }
}
