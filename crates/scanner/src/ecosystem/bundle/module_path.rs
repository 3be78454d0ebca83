//! Finds the package that a module came from, by its path on the machine that bundled it.

use super::script::NamedPackage;
use crate::declared::extension;

pub const NODE_MODULES: &str = "node_modules/";
const MODULE_EXTENSIONS: [&str; 9] = ["js", "cjs", "mjs", "json", "jsx", "ts", "tsx", "vue", "css"];
/// webpack and Rolldown put one of these before a path in a comment. esbuild puts nothing.
const COMMENT_LABELS: [&str; 3] = ["CONCATENATED MODULE:", "EXTERNAL MODULE:", "#region"];

/// Returns the innermost package in a path that leads through `node_modules` to a module.
pub fn package_of(path: &str) -> Option<NamedPackage> {
    let (store, inside) = path.split(' ').next()?.rsplit_once(NODE_MODULES)?;
    let mut named = in_package(inside)?;
    named.version = stored_version(store, &named.name);
    Some(named)
}

/// Returns the part of a module's path that tells copies of its package apart.
pub fn nesting(path: &str) -> &str {
    let below = path.split_once(NODE_MODULES).and_then(|(_, it)| it.rsplit_once(NODE_MODULES));
    below.map_or("", |(nesting, _)| nesting)
}

/// Returns the package of a comment that holds nothing but a module's path.
pub fn in_comment(text: &str) -> Option<NamedPackage> {
    let text = text.trim();
    let labelled = COMMENT_LABELS.iter().find_map(|label| text.strip_prefix(label));
    let path = labelled.map(str::trim_start).or(Some(text).filter(|it| !it.contains([' ', ':'])))?;
    package_of(path)
}

/// Whether `comment` has one of webpack's labels. Such a comment does not show that every module is
/// named: where webpack numbers its modules, as in ncc, it names only those that it concatenates.
pub fn has_webpack_label(comment: &str) -> bool {
    comment.contains(" MODULE:")
}

/// Returns the package of a module's path that starts with the package's name.
pub fn in_package(path: &str) -> Option<NamedPackage> {
    let slashes = path.match_indices('/').nth(path.starts_with('@').into());
    let (name, module) = path.split_at(slashes?.0);
    let module = module.split('?').next()?;
    (is_name(name) && MODULE_EXTENSIONS.contains(&extension(module)))
        .then(|| NamedPackage::new(name, None))
}

pub fn is_name(name: &str) -> bool {
    let is_part = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric())
            && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
    };
    let scoped = name.strip_prefix('@').and_then(|name| name.split_once('/'));
    name.len() <= 214
        && scoped.map_or(is_part(name), |(scope, name)| is_part(scope) && is_part(name))
}

/// pnpm and Bun keep a package in `NAME@VERSION_PEERS/`, and Yarn in `NAME-npm-VERSION-HASH.zip/`.
fn stored_version(store: &str, name: &str) -> Option<String> {
    let folder = store.strip_suffix('/')?.rsplit('/').next()?;
    let pnpm = folder.strip_prefix(&format!("{}@", name.replace('/', "+")));
    let yarn =
        || folder.strip_prefix(&format!("{}-npm-", name.replace('/', "-")))?.split('-').next();
    let version = pnpm.and_then(|rest| rest.split(['_', '(', '+']).next()).or_else(yarn)?;
    semver::Version::parse(version).is_ok().then(|| version.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_innermost_package_is_named_with_the_version_that_its_store_gives() {
        for (path, name, version) in [
            ("../node_modules/send/node_modules/ms/index.js", "ms", None),
            (
                "[project]/node_modules/@vue/shared/a.mjs [app-ssr] (ecmascript)",
                "@vue/shared",
                None,
            ),
            ("node_modules/.pnpm/@a+b@1.2.3_c@4.0.0/node_modules/@a/b/a.js", "@a/b", Some("1.2.3")),
            (
                ".yarn/cache/qs-npm-6.11.0-caf1bc9dea-6e1f29dd53.zip/node_modules/qs/a.js",
                "qs",
                Some("6.11.0"),
            ),
        ] {
            assert_eq!(package_of(path), Some(NamedPackage::new(name, version)));
        }
    }

    #[test]
    fn talk_of_node_modules_names_nothing() {
        for text in [
            "see node_modules/a/b.js",
            "node_modules/.bin/a.js",
            "node_modules/*/a.js",
            "node_modules/a/",
        ] {
            assert_eq!(in_comment(text), None, "{text}");
        }
    }
}
