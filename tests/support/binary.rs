//! Runs the `layerprint` binary.

use std::process::Command;

use layerprint_scanner::inventory::{Package, Sbom};

/// The binary, kept away from the user's cache and logins.
pub fn layerprint() -> Command {
    let scratch = env!("CARGO_TARGET_TMPDIR");
    let mut command = Command::new(env!("CARGO_BIN_EXE_layerprint"));
    command.env("HOME", scratch).env("XDG_RUNTIME_DIR", scratch);
    // Most tests look for a row in one line.
    command.env("COLUMNS", "1000");
    for variable in ["XDG_CACHE_HOME", "XDG_CONFIG_HOME", "DOCKER_CONFIG", "REGISTRY_AUTH_FILE"] {
        command.env_remove(variable);
    }
    command
}

#[derive(Debug)]
pub struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

pub fn run(command: &mut Command) -> Run {
    let output = command.output().expect("the program starts");
    Run {
        code: output.status.code(),
        stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
        stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
    }
}

impl Run {
    /// Standard output, after asserting success.
    #[track_caller]
    pub fn success(self) -> String {
        assert_eq!(self.code, Some(0), "{}", self.stderr);
        self.stdout
    }

    /// Asserts exit code 1 and a message that mentions `cause`.
    #[track_caller]
    pub fn fails_with(&self, cause: &str) {
        assert_eq!(self.code, Some(1), "{}", self.stderr);
        assert!(self.stderr.contains(cause), "no {cause:?} in: {}", self.stderr);
    }
}

/// The SBOM of `reference`, complete or not.
#[track_caller]
pub fn scan(reference: &str, flags: &[&str]) -> Sbom {
    let result =
        run(layerprint().args(["scan", reference, "-o", "json", "--no-cache"]).args(flags));
    assert!(matches!(result.code, Some(0 | 4)), "{}", result.stderr);
    serde_json::from_str(&result.stdout).expect("scan prints an SBOM")
}

/// The only package called `name`.
#[track_caller]
pub fn package<'a>(sbom: &'a Sbom, name: &str) -> &'a Package {
    let found: Vec<_> = sbom.packages.iter().filter(|package| package.name == name).collect();
    assert_eq!(found.len(), 1, "expected one {name} in {:#?}", sbom.packages);
    found[0]
}
