//! What cannot be learned of particular projects: where a few keep their version, and the marks
//! of forks that the model has not met.

use regex_lite::Regex;

use super::program::Program;
use crate::fingerprint::strings::{Excerpt, Match, Sketch, StringModel, sole};

/// Learned as shared libraries, and just as often built as one program.
const RUNTIMES: [&str; 5] = ["lua", "node", "perl", "python", "ruby"];
/// A file with less of a project than this only embeds it.
const MAIN_SHARE: f64 = 0.25;
const LONGEST_REDIS_VERSION: usize = "10.10.10".len();

/// Patterns for the text around a version. The groups are the version's parts.
const VERSION_RULES: [(&str, &str); 16] = [
    ("bzip2", r"^(1\.0\.\d), \d+-[A-Z]"),
    ("ffmpeg", r"FFmpeg version n?(\d+\.\d+(?:\.\d+)?)(?:$|-[^\d]|-\d+(?:$|[^\d-]))"),
    ("glibc", r"release version (2\.\d+)"),
    ("imagemagick", r"ImageMagick (\d+\.\d+\.\d+-\d+) Q\d"),
    ("libevent", r"^(\d\.\d+\.\d+)-stable$"),
    ("libxml2", r"^(2)(0[6-9]|1\d)([01]\d)(?:$|-GIT)"),
    ("libxslt", r"^(1)(01)([2-6]\d)(?:$|-GIT)"),
    ("lua", r"\$Lua(?:Version)?: Lua (5\.\d\.\d+) "),
    ("mariadb", r"^(\d+\.\d+\.\d+)-MariaDB"),
    ("mysql", r"^MySQL (\d+\.\d+\.\d+)$"),
    ("openssh", r"^OpenSSH_(\d+\.\d+p\d)(?:$| )"),
    (
        "openssl",
        r"OpenSSL (\d+\.\d+\.\d+[a-z]*(?:-(?:alpha|beta|dev)\d*)?)\S* +(?:FIPS +)?\d\d? [A-Z][a-z]{2} \d{4}",
    ),
    ("pcre2", r"^(10\.\d\d) \d{4}-\d\d-\d\d$"),
    // The version of its interface is the same with 0 at the end.
    ("perl", r"^v(5\.\d\d\.[1-9]\d*)$"),
    // SQL can ask for it, so it is always there, and a lookalike means two answers.
    ("sqlite", r"^(3\.[2-9]\d\.\d)$"),
    ("zlib", r" (?:in|de)flate (\d\.\d+(?:\.\d+)*) Copyright"),
];

enum Mark {
    /// A pattern for the text around a version, whose group is the fork's version.
    Banner(&'static str),
    String(&'static str),
    Crate(&'static str),
    /// The absence of all of these, one of which the original always has.
    Lacks(&'static [Mark]),
}

/// The original, what it is if it has the mark, and the mark. Without a name it is not reported.
const FORKS: [(&str, Option<&str>, Mark); 18] = [
    ("boringssl", Some("aws-lc"), Mark::Banner(r"AWS-LC (?:FIPS )?([\d.]+)")),
    ("boringssl", Some("aws-lc"), Mark::Crate("aws-lc-rs")),
    // Most of its phrases are the names of object identifiers, which its relatives have too.
    (
        "boringssl",
        None,
        Mark::Lacks(&[
            Mark::String("OPENSSL_internal"),
            Mark::String("TLS client read_server_hello"),
        ]),
    ),
    ("imagemagick", Some("graphicsmagick"), Mark::Banner(r"GraphicsMagick (1\.[\d.]+) ")),
    ("libjpeg-turbo", Some("mozjpeg"), Mark::Banner(r"mozjpeg version ([\d.]+)")),
    ("libjpeg-turbo", Some("libjpeg"), Mark::Lacks(&TURBO)),
    // Most of its phrases describe errors, in the words of Tcl and others.
    ("libuv", None, Mark::Lacks(&[Mark::String("UV_THREADPOOL_SIZE")])),
    ("lua", Some("luajit"), Mark::Banner(r"^LuaJIT ([\d.]+)")),
    ("nginx", Some("angie"), Mark::Banner(r"Angie/([\d.]+)")),
    ("nginx", Some("freenginx"), Mark::Banner(r"freenginx/([\d.]+)")),
    ("nginx", Some("openresty"), Mark::Banner(r"openresty/([\d.]+)")),
    ("nginx", Some("tengine"), Mark::Banner(r"Tengine/([\d.]+)")),
    // Most of its strings are V8's, which browsers and other runtimes have too.
    ("node", None, Mark::Lacks(&[Mark::Banner(r"node\.js/v|/node-v")])),
    ("openssl", Some("libressl"), Mark::Banner(r"^LibreSSL ([\d.]+)$")),
    ("sqlite", Some("sqlcipher"), Mark::String("sqlcipher_export")),
    ("zlib", Some("zlib-ng"), ZLIB_NG),
    ("zlib", None, Mark::Crate("zlib-rs")),
    ("zlib-ng", None, Mark::Lacks(&[ZLIB_NG])),
];

/// Its messages are all zlib's.
const ZLIB_NG: Mark = Mark::Banner(r" zlib-ng ([\d.]+)|\.zlib-ng");
const TURBO: [Mark; 3] = [
    Mark::Banner("libjpeg-turbo version"),
    Mark::String("Corrupt JPEG data: bad ICC marker"),
    Mark::String("JSIMD_FORCENONE"),
];

/// The projects whose code is in `program`.
pub fn identify(model: &StringModel, program: &Program) -> Vec<Match> {
    let sketch = program.with_symbols();
    let recognize = |sketch: &Sketch| {
        let mut matches = model.recognize(sketch, Excerpt::IsAPart);
        matches.retain_mut(|found| correct(found, program));
        if !matches.iter().any(|found| found.is_the_file)
            && let Some(next) = matches.iter_mut().find(|found| found.kind == sketch.kind)
        {
            next.is_the_file = true;
        }
        matches
    };
    let mut matches = recognize(&sketch);
    if !program.is_library() && !matches.iter().any(|found| found.is_the_file) {
        let is_runtime = |found: &&Match| {
            RUNTIMES.contains(&&*found.release.name) && found.share_of_file > MAIN_SHARE
        };
        // Seen as the library that it was learned as, it may state its version more loosely.
        if let Some(kind) = matches.iter().find(is_runtime).map(|found| found.kind.clone()) {
            matches = recognize(&Sketch { kind, ..sketch });
        }
    }
    matches
}

/// Says whether it is still to be reported.
fn correct(found: &mut Match, program: &Program) -> bool {
    let release = &mut found.release;
    let mut forks = FORKS.iter().filter(|(original, ..)| *original == release.name);
    if let Some((fork, version)) =
        forks.find_map(|(_, fork, mark)| Some((fork, mark.find(program)?)))
    {
        let Some(fork) = fork else { return false };
        (release.name, release.version) = ((*fork).to_owned(), version);
        // It may go by another name for the linker.
        found.is_the_file |= program.sketch.kind.to_lowercase().ends_with(fork);
    } else if let Some((_, rule)) = VERSION_RULES.iter().find(|(name, _)| *name == release.name)
        && let Some(version) = sole(versions(rule, program))
    {
        release.version = version;
    } else if release.name == "redis" && release.version.is_none() {
        release.version = sole(in_build_id(program)).flatten();
    }
    true
}

impl Mark {
    #[expect(clippy::option_option, reason = "a mark may or may not give a version")]
    fn find(&self, program: &Program) -> Option<Option<String>> {
        let is_there = match self {
            Self::Banner(pattern) => {
                let versions = versions(pattern, program);
                let stated = sole(versions.iter().filter(|version| !version.is_empty()));
                return (!versions.is_empty()).then(|| stated.flatten());
            }
            Self::String(text) => program.has_string(text),
            Self::Crate(name) => program.crates.iter().any(|found| found.name == *name),
            Self::Lacks(marks) => marks.iter().all(|mark| mark.find(program).is_none()),
        };
        is_there.then_some(None)
    }
}

/// Redis has a bare version for each command, and starts its build's id with only its own.
fn in_build_id(program: &Program) -> impl Iterator<Item = &String> {
    let openings = || program.sketch.mentions.iter().filter(|it| it.before.is_empty());
    let ids = openings().filter(|it| !it.is_bare() || it.version.len() > LONGEST_REDIS_VERSION);
    let ids: Vec<_> = ids.filter(|it| !it.after.contains(' ')).map(|it| &it.version).collect();
    let bare = openings().filter(|it| it.after.is_empty()).map(|it| &it.version);
    bare.filter(|it| it.len() <= LONGEST_REDIS_VERSION && it.matches('.').count() == 2)
        .filter(move |it| ids.iter().any(|id| id.len() > it.len() && id.starts_with(*it)))
}

fn versions(pattern: &str, program: &Program) -> Vec<String> {
    let pattern = Regex::new(pattern).expect("a test compiles every pattern");
    let found = program.sketch.mentions.iter().filter_map(|mention| {
        let text = mention.text();
        let groups = pattern.captures(&text)?;
        let parts = groups.iter().skip(1).flatten().map(|part| part.as_str());
        let unpadded =
            parts.map(|part| part.strip_prefix('0').filter(|n| n.len() == 1).unwrap_or(part));
        Some(unpadded.collect::<Vec<_>>().join("."))
    });
    found.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pattern_compiles() {
        let marks = FORKS.iter().flat_map(|(_, _, mark)| match mark {
            Mark::Lacks(marks) => marks,
            mark => std::slice::from_ref(mark),
        });
        let banners =
            marks.filter_map(|mark| if let Mark::Banner(text) = mark { Some(text) } else { None });
        for pattern in banners.chain(VERSION_RULES.iter().map(|(_, pattern)| pattern)) {
            Regex::new(pattern).unwrap();
        }
    }
}
