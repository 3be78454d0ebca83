//! The programs that DockerFinder looks for.

use layerprint_scanner::layer::{FileTree, Node};

pub const NAMES: [&str; 28] = [
    "ash", "bash", "curl", "erl", "git", "go", "gradle", "groovy", "gunicorn", "httpd", "java",
    "mvn", "nano", "nginx", "node", "npm", "perl", "php", "ping", "pip", "python", "ruby", "scala",
    "tar", "unzip", "wget", "zip", "zsh",
];

/// An image seldom exists for these tools. The other programs are runtimes, servers and the base
/// system.
pub const TOOLS: [&str; 8] = ["curl", "git", "nano", "ping", "unzip", "wget", "zip", "zsh"];

/// Returns the runtime that `program` depends on.
pub fn prerequisite(program: &str) -> Option<&'static str> {
    match program {
        "pip" | "gunicorn" => Some("python"),
        "npm" => Some("node"),
        "gradle" | "groovy" | "mvn" | "scala" => Some("java"),
        _ => None,
    }
}

/// This is deep enough for `/usr/lib/jvm/JDK/jre/bin`.
const MAX_DEPTH: usize = 6;

/// Finds the programs in any `bin` or `sbin` folder, since images add their own folders to `PATH`.
pub fn installed(tree: &FileTree<'_>) -> Vec<String> {
    let mut found = Vec::new();
    let mut pending = vec![(tree.root(), 0)];
    while let Some((folder, depth)) = pending.pop() {
        if matches!(folder.name(), "bin" | "sbin") {
            found.extend(folder.children().filter_map(program));
        } else if depth < MAX_DEPTH && !holds_libraries(folder) {
            pending.extend(folder.children().filter(|it| it.is_folder()).map(|it| (it, depth + 1)));
        }
    }
    found.sort_unstable();
    found.dedup();
    found.into_iter().map(str::to_owned).collect()
}

fn holds_libraries(folder: Node<'_>) -> bool {
    matches!(folder.name(), "node_modules" | "site-packages" | "dist-packages")
}

fn program(entry: Node<'_>) -> Option<&'static str> {
    let command = match entry.name().trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
        "apache" => "httpd",
        "nodejs" => "node",
        "php-fpm" => "php",
        other => other,
    };
    let name = NAMES.into_iter().find(|&name| name == command)?;
    let file = entry.follow().filter(|file| file.content().is_some())?;
    // The published tables count BusyBox as a shell, and not its cut-down wget, tar and ping.
    let busybox = entry.parent()?.child("busybox").and_then(Node::content);
    let is_applet = file.name() == "busybox" || file.content() == busybox;
    (name == "ash" || !is_applet).then_some(name)
}
