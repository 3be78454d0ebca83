//! Tells a script that runs on a server from one that is sent to browsers.

use serde::{Deserialize, Serialize};

use crate::layer::Node;

/// Node.js's own modules, which bundlers leave as imports. The two counts below go by this order.
const MODULES: [&str; 26] = [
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
/// The first modules open sockets, which no library for browsers does even as a fallback.
const SOCKET_MODULES: u32 = 5;
/// With the next ones, any one of them marks a server outside a web root.
const SERVER_MODULES: u32 = 9;
/// `module` has the `createRequire` that an ES module needs to call `require`.
const LOADER: u32 = 1 << 8;
/// A library that runs anywhere imports a few modules, for when it finds itself in Node.js.
const MANY_MODULES: u32 = 3;
const MANY_MODULES_IN_A_WEB_ROOT: u32 = 9;
const WEB_ROOTS: [&str; 10] =
    ["static", "public", "assets", "html", "htdocs", "wwwroot", "webapps", "browser", "ui", "js"];
/// AWS Lambda keeps a function in `/var/task`.
const SERVER_NAMES: [&str; 3] = ["server", "lambda", "task"];

/// What a script shows of the runtime that it was built for.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Runtime {
    /// Whether it names its interpreter, as `#!/usr/bin/env node` and `// @bun` do.
    pub is_stated: bool,
    /// A bit for each of [`MODULES`] that it imports.
    imported: u32,
    /// A bit for each that it passes to a function, which may be a renamed `require`.
    passed: u32,
}

impl Runtime {
    /// Takes a string literal, and the code before it.
    pub fn see(&mut self, before: &[u8], text: &[u8], is_import: bool) {
        if !is_import && !before.ends_with(b"(") {
            return;
        }
        let prefixed = text.strip_prefix(b"node:");
        let name = prefixed.unwrap_or(text);
        let name = name.strip_suffix(b"/promises").unwrap_or(name);
        let Some(bit) = MODULES.iter().position(|module| module.as_bytes() == name) else { return };
        // lodash tries `module.require("util")` wherever it runs.
        if prefixed.is_some() || (is_import && !before.ends_with(b".require(")) {
            self.imported |= 1 << bit;
        } else {
            self.passed |= 1 << bit;
        }
    }

    /// `has_packages` says that `file` is known to be a bundle, and not a single library.
    pub fn is_a_server(&self, file: Node<'_>, has_packages: bool) -> bool {
        let modules = self.imported | if self.imported & LOADER == 0 { 0 } else { self.passed };
        let (first, count) = (modules.trailing_zeros(), modules.count_ones());
        if self.is_stated || first < SOCKET_MODULES || count >= MANY_MODULES_IN_A_WEB_ROOT {
            return true;
        }
        let stems = file.ancestors().take(2).filter_map(|it| it.name().split('.').next());
        let is_named_so = stems.into_iter().any(|stem| SERVER_NAMES.contains(&stem));
        if is_in_a_web_root(file) {
            return is_named_so && count > 0;
        }
        is_named_so
            || first < SERVER_MODULES
            || count >= MANY_MODULES
            || (has_packages && count > 0)
    }
}

fn is_in_a_web_root(file: Node<'_>) -> bool {
    let mut folders = file.ancestors().skip(1);
    folders.any(|folder| WEB_ROOTS.contains(&folder.name()) || folder.child("index.html").is_some())
}
