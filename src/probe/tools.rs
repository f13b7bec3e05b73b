//! Which of the usual tools are on PATH, and in which version.

use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use crate::base::disk;
use crate::base::host::system::Os;
use crate::base::host::{Host, process, real_path};
use crate::base::observed::{Observed, Unknown};
use crate::base::text::excerpt;

const DEADLINE: Duration = Duration::from_secs(3);
const USUAL: &[&str] = &[
    "bash", "bun", "cargo", "cc", "cmake", "deno", "docker", "git", "go", "java", "make", "node", "npm", "php", "pnpm",
    "python", "python3", "ruby", "rustc", "uv", "yarn",
];
/// Version managers would otherwise download the version that the project asks for, or run the project's own copy.
const NO_SIDE_EFFECTS: &[(&str, &str)] = &[
    ("COREPACK_ENABLE_AUTO_PIN", "0"),
    ("COREPACK_ENABLE_NETWORK", "0"),
    ("DENO_NO_UPDATE_CHECK", "1"),
    ("GOPROXY", "off"),
    ("LC_ALL", "C"),
    ("MISE_AUTO_INSTALL", "0"),
    ("MISE_NOT_FOUND_AUTO_INSTALL", "0"),
    ("NO_COLOR", "1"),
    ("PYTHONDONTWRITEBYTECODE", "1"),
    ("RUSTUP_AUTO_INSTALL", "0"),
    ("YARN_IGNORE_PATH", "1"),
];
/// It imports nothing but `sys`, since any other module could be a file of the project.
const ASK_PYTHON: &str = "import sys;print('prefix',*[sys.prefix]*(sys.prefix!=sys.base_prefix));\
    [print('path',p) for p in sys.path if p]";

/// The developer tools on PATH, with their versions.
pub struct Tools {
    /// `None` for one that is not on PATH.
    pub found: Vec<(&'static str, Option<Tool>)>,
    /// `None` if there is no Python.
    pub python: Observed<Option<Python>>,
}

pub struct Tool {
    /// With links followed.
    pub path: PathBuf,
    pub version: Observed<String>,
}

/// The virtualenv and import path of the Python on PATH.
pub struct Python {
    pub virtualenv: Option<PathBuf>,
    pub import_path: Vec<PathBuf>,
}

/// Asks them all at once, in the host's folder, since version managers go by it.
pub fn survey(host: &Host) -> Tools {
    let stopped = || Unknown("an internal error stopped the probe".into());
    thread::scope(|scope| {
        let start = |name| {
            let program = host.which(name)?;
            let path = real_path(&program);
            Some((path.clone(), scope.spawn(move || version(host, name, &program, &path))))
        };
        let probes: Vec<_> = USUAL.iter().map(|&name| (name, start(name))).collect();
        let python = python(host);
        let finish = |(path, probe): (_, thread::ScopedJoinHandle<_>)| Tool {
            path,
            version: probe.join().unwrap_or_else(|_| Err(stopped())),
        };
        Tools { found: probes.into_iter().map(|(name, probe)| (name, probe.map(finish))).collect(), python }
    })
}

fn version(host: &Host, name: &str, program: &Path, resolved: &Path) -> Observed<String> {
    if let Some(version) = version_on_disk(name, resolved) {
        return Ok(version);
    }
    let option = match name {
        "go" => "version",
        "java" => "-version",
        _ => "--version",
    };
    let answer = ask(host, program, &[option])?;
    let line = answer.lines().find(|line| line.contains(|c: char| c.is_ascii_digit()));
    line.map(|line| excerpt(line, 120)).ok_or_else(|| Unknown("it printed no version".into()))
}

/// These take a tenth of a second or more to start.
fn version_on_disk(name: &str, resolved: &Path) -> Option<String> {
    let beside_bin = |file| disk::read_text(&resolved.parent()?.parent()?.join(file)).ok()?;
    match name {
        "npm" | "pnpm" | "yarn" => {
            let manifest: serde_json::Value = serde_json::from_str(&beside_bin("package.json")?).ok()?;
            manifest["version"].as_str().filter(|_| manifest["name"] == name).map(str::to_owned)
        }
        "java" => {
            let release = beside_bin("release")?;
            Some(release.lines().find_map(|line| line.strip_prefix("JAVA_VERSION="))?.trim_matches('"').to_owned())
        }
        _ => None,
    }
}

fn python(host: &Host) -> Observed<Option<Python>> {
    // There `python3` is seldom more than a pointer to the Store.
    let names = if host.os() == Os::Windows { ["python", "python3"] } else { ["python3", "python"] };
    let Some(program) = names.iter().find_map(|name| host.which(name)) else { return Ok(None) };
    let answer = ask(host, &program, &["-c", ASK_PYTHON])?;
    let values = |label| answer.lines().filter_map(move |line| line.strip_prefix(label)).map(str::trim);
    let prefix = values("prefix").next().ok_or_else(|| Unknown("Python's answer cannot be read".into()))?;
    let virtualenv = if prefix.is_empty() { host.path_var("CONDA_PREFIX") } else { Some(prefix.into()) };
    Ok(Some(Python { virtualenv, import_path: values("path ").map(PathBuf::from).collect() }))
}

fn ask(host: &Host, program: &Path, args: &[&str]) -> Observed<String> {
    let mut command = host.command(program);
    command.args(args).envs(NO_SIDE_EFFECTS.iter().copied());
    let output = process::run(command, b"", DEADLINE).map_err(|failure| match failure {
        process::ProcessFailure::TimedOut => Unknown(format!("no answer within {} s", DEADLINE.as_secs())),
        process::ProcessFailure::Io(error) => Unknown(format!("cannot be started: {}", error.kind())),
    })?;
    if !output.status.success() {
        return Err(Unknown(format!("it failed ({})", output.status)));
    }
    Ok(String::from_utf8_lossy(if output.stdout.is_empty() { &output.stderr } else { &output.stdout }).into_owned())
}
