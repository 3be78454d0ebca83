//! Tells a script that runs on a server from one that is sent to browsers.

use serde::{Deserialize, Serialize};

use crate::layer::Node;

/// Bundlers leave Node.js's built-in modules as imports. The next three constants depend on the
/// order of this list.
const BUILTINS: [&str; 26] = [
    "net",
    "tls",
    "http2",
    "dgram",
    "cluster",
    "http",
    "https",
    "child_process",
    "module",
    "fs",
    "path",
    "os",
    "crypto",
    "stream",
    "util",
    "url",
    "events",
    "buffer",
    "zlib",
    "tty",
    "assert",
    "dns",
    "readline",
    "querystring",
    "async_hooks",
    "worker_threads",
];
/// This many leading modules open sockets, which no browser library does even as a fallback.
const SOCKET_MODULE_COUNT: u32 = 5;
/// Outside a web root, an import of any of this many leading modules marks a server.
const SERVER_MODULE_COUNT: u32 = 9;
/// This is the bit of `module`, whose `createRequire` lets an ES module call `require`.
const LOADER_BIT: u32 = 1 << 8;
/// Fewer imports do not mark a server, because portable libraries import a few for Node.js.
const MIN_SERVER_IMPORTS: u32 = 3;
const MIN_SERVER_IMPORTS_IN_WEB_ROOT: u32 = 9;
const WEB_ROOTS: [&str; 10] =
    ["static", "public", "assets", "html", "htdocs", "wwwroot", "webapps", "browser", "ui", "js"];
/// A script or its folder with one of these names suggests a server. AWS Lambda uses `/var/task`.
const SERVER_NAMES: [&str; 3] = ["server", "lambda", "task"];

/// What a script shows of the runtime that it was built for.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Runtime {
    /// Whether the script names its interpreter, as `#!/usr/bin/env node` and `// @bun` do.
    pub is_stated: bool,
    /// One bit is set for each of [`BUILTINS`] that the script imports.
    imported: u32,
    /// One bit is set for each module passed to a function, which may be a renamed `require`.
    passed: u32,
}

impl Runtime {
    /// Records the literal `text` if it names a built-in module. `before` is the code before it.
    pub fn note_literal(&mut self, before: &[u8], text: &[u8], is_import: bool) {
        if !is_import && !before.ends_with(b"(") {
            return;
        }
        let prefixed = text.strip_prefix(b"node:");
        let name = prefixed.unwrap_or(text);
        let name = name.strip_suffix(b"/promises").unwrap_or(name);
        let Some(bit) = BUILTINS.iter().position(|module| module.as_bytes() == name) else {
            return;
        };
        // lodash tries `module.require("util")` wherever it runs.
        if prefixed.is_some() || (is_import && !before.ends_with(b".require(")) {
            self.imported |= 1 << bit;
        } else {
            self.passed |= 1 << bit;
        }
    }

    /// `has_packages` says that `file` is known to be a bundle, and not a single library.
    pub fn is_a_server(&self, file: Node<'_>, has_packages: bool) -> bool {
        let modules = self.imported | if self.imported & LOADER_BIT == 0 { 0 } else { self.passed };
        let (first, count) = (modules.trailing_zeros(), modules.count_ones());
        if self.is_stated || first < SOCKET_MODULE_COUNT || count >= MIN_SERVER_IMPORTS_IN_WEB_ROOT
        {
            return true;
        }
        let stems = file.ancestors().take(2).filter_map(|it| it.name().split('.').next());
        let has_server_name = stems.into_iter().any(|stem| SERVER_NAMES.contains(&stem));
        if is_in_a_web_root(file) {
            return has_server_name && count > 0;
        }
        has_server_name
            || first < SERVER_MODULE_COUNT
            || count >= MIN_SERVER_IMPORTS
            || (has_packages && count > 0)
    }
}

fn is_in_a_web_root(file: Node<'_>) -> bool {
    let mut folders = file.ancestors().skip(1);
    folders.any(|folder| WEB_ROOTS.contains(&folder.name()) || folder.child("index.html").is_some())
}
