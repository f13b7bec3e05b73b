//! A marker left in several places, to learn which of them outlive a command or a turn.

use std::fmt;
use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

use crate::base::disk;
use crate::base::error::{Error, Result};
use crate::base::fs::write_atomically;
use crate::base::host::Host;
use crate::base::key::random_text;
use crate::base::quote::Shell;
use crate::base::state::{self, State};
use crate::base::suggest;
use crate::base::text::{ago, hex};
use crate::probe::{self, platform};
use crate::report::{Document, NextStep, Outcome, Report, Row, Section, Tone};

const VARIABLE: &str = "AFTERRUN_CANARY";
const TEMP_PREFIX: &str = "afterrun-canary-";
/// Several agents may each have one out.
const MAX_KEPT: usize = 20;

/// The marker that a canary plants. It holds all that a check needs, so that any one surviving copy will do.
pub struct CanaryMarker {
    time: i64,
    shell: u32,
    machine: String,
    directory: String,
    id: String,
}

#[derive(Default, Serialize, Deserialize)]
struct CanaryFile {
    /// Oldest first.
    markers: Vec<String>,
}

impl State for CanaryFile {
    const FILE: &'static str = "canary.json";
    const VERSION: u32 = 1;
}

impl fmt::Display for CanaryMarker {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { time, shell, machine, directory, id } = self;
        write!(formatter, "1.{time}.{shell}.{machine}.{directory}.{id}")
    }
}

impl CanaryMarker {
    fn parse(text: &str) -> Option<Self> {
        let ["1", time, shell, machine, directory, id] = *text.split('.').collect::<Vec<_>>() else { return None };
        let digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_hexdigit()).then(|| part.to_owned());
        let (time, shell) = (time.parse().ok()?, shell.parse().ok()?);
        Some(Self { time, shell, machine: digits(machine)?, directory: digits(directory)?, id: digits(id)? })
    }

    fn temp_file(&self, host: &Host) -> PathBuf {
        host.temp_dir().join(format!("{TEMP_PREFIX}{self}"))
    }

    /// For the user's shell to evaluate. `$$` is the shell itself, where our parent may be only a copy of it.
    pub fn shell_code(&self) -> String {
        match suggest::shell() {
            Shell::PowerShell => format!("$env:{VARIABLE} = '{self}'; $env:{VARIABLE}_SHELL = $PID\n"),
            Shell::Posix | Shell::Cmd => format!("export {VARIABLE}={self} {VARIABLE}_SHELL=$$\n"),
        }
    }
}

/// The command that plants a marker. There is none for cmd, which cannot name its own process.
pub fn planting_command() -> &'static str {
    match suggest::shell() {
        Shell::PowerShell => "afterrun canary | Invoke-Expression",
        Shell::Posix | Shell::Cmd => "eval \"$(afterrun canary)\"",
    }
}

pub fn plant(host: &Host) -> Result<CanaryMarker> {
    let marker = CanaryMarker {
        time: Timestamp::now().as_second(),
        shell: lineage().get(1).map_or(0, |(pid, _)| *pid),
        machine: machine(),
        directory: directory(host),
        id: random_text()?.chars().take(8).collect(),
    };
    let file = marker.temp_file(host);
    write_atomically(&file, b"").map_err(|error| Error::io("write", &file, &error))?;
    state::update(host, |planted: &mut CanaryFile| {
        planted.markers.push(marker.to_string());
        let old = planted.markers.drain(..planted.markers.len().saturating_sub(MAX_KEPT));
        old.filter_map(|text| CanaryMarker::parse(&text)).for_each(|old| _ = std::fs::remove_file(old.temp_file(host)));
        Ok(())
    })?;
    Ok(marker)
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct CanaryReport {
    /// Null if no copy of a marker was found.
    #[cfg_attr(test, schemars(with = "Option<String>"))]
    planted_at: Option<Timestamp>,
    survived: Option<Survived>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Survived {
    variable: bool,
    directory: bool,
    shell: bool,
    temp_folder: bool,
    disk: bool,
    machine: bool,
}

/// Checks the marker that is `named`, else the one in the variable, else the latest on disk.
pub fn check(host: &Host, named: Option<&str>) -> Result<CanaryReport> {
    let stored = state::load::<CanaryFile>(host)?.markers;
    let exported = host.var(VARIABLE).and_then(|text| text.to_str());
    let unusable = || Error::new("that is no marker", "give the one that `afterrun canary` printed, or none");
    let named = named.map(|text| CanaryMarker::parse(text).ok_or_else(unusable)).transpose()?;
    let in_temp = || {
        let files = disk::list(&host.temp_dir()).ok()?;
        files.iter().rev().find_map(|file| CanaryMarker::parse(disk::name(file).strip_prefix(TEMP_PREFIX)?))
    };
    let found = exported.into_iter().chain(stored.last().map(String::as_str)).find_map(CanaryMarker::parse);
    let Some(marker) = named.or(found).or_else(in_temp) else {
        return Ok(CanaryReport { planted_at: None, survived: None });
    };
    let (text, machine) = (marker.to_string(), marker.machine == machine());
    let variable = exported == Some(&text);
    let told = host.var(&format!("{VARIABLE}_SHELL")).filter(|_| variable).and_then(|pid| pid.to_str()?.parse().ok());
    // A process that began later has merely been given the same id.
    let is_the_shell = |&(pid, began): &(u32, i64)| pid == told.unwrap_or(marker.shell) && began <= marker.time + 1;
    let survived = Survived {
        variable,
        directory: marker.directory == directory(host),
        shell: machine && lineage().iter().any(is_the_shell),
        temp_folder: marker.temp_file(host).exists(),
        disk: stored.contains(&text),
        machine,
    };
    Ok(CanaryReport { planted_at: Timestamp::from_second(marker.time).ok(), survived: Some(survived) })
}

/// The id and the start of this process, then of each that led to it.
fn lineage() -> Vec<(u32, i64)> {
    let Ok(mut system) = System::new() else { return Vec::new() };
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, ProcessRefreshKind::nothing().without_tasks());
    probe::lineage(&system)
        .iter()
        .map(|process| (process.pid().as_u32(), process.start_time().try_into().unwrap_or(0)))
        .collect()
}

fn machine() -> String {
    short_digest(format!("{}\0{}", platform::host_name().unwrap_or_default(), platform::boot()).as_bytes())
}

fn directory(host: &Host) -> String {
    short_digest(host.cwd().as_os_str().as_encoded_bytes())
}

fn short_digest(bytes: &[u8]) -> String {
    hex(&Sha256::digest(bytes)[..4])
}

impl Survived {
    /// Each with what its loss means.
    fn each(&self) -> [(bool, &'static str, &'static str); 6] {
        [
            (self.variable, "exported variable", "export, source and activate last for one command"),
            (self.directory, "directory", "cd lasts for one command"),
            (self.shell, "shell process", "functions, aliases and background jobs are gone"),
            (self.temp_folder, "temp folder", "keep nothing in it between commands"),
            (self.disk, "disk", "push or save what must last"),
            (self.machine, "machine", "this is another machine, or it has started again"),
        ]
    }
}

impl Report for CanaryReport {
    const SCHEMA: &'static str = "afterrun/canary/v1";

    fn document(&self) -> Document {
        let Some(survived) = &self.survived else {
            let plant = NextStep::new(planting_command(), "plant one");
            let headline = "No marker found: none was planted, or nothing survived.";
            return Document { next: vec![plant], ..Document::new(Tone::Unsure, headline) };
        };
        let row = |(has_survived, name, loss)| match has_survived {
            true => Row::new(Tone::Good, "survived", name),
            false => Row::new(Tone::Bad, "lost", name).detail(loss),
        };
        let headline = match survived.each().iter().filter(|(has_survived, ..)| !has_survived).count() {
            0 => "Everything survived.".to_owned(),
            lost => format!("{lost} of {} did not survive.", survived.each().len()),
        };
        Document {
            context: self.planted_at.map(|time| format!("Marker planted {}", ago(time, Timestamp::now()))),
            sections: vec![Section::new("", survived.each().map(row))],
            ..Document::new(self.outcome(false).tone(), headline)
        }
    }

    fn outcome(&self, _strict: bool) -> Outcome {
        match &self.survived {
            None => Outcome::CouldNotTell,
            Some(survived) if survived.each().iter().all(|(has_survived, ..)| *has_survived) => Outcome::Clean,
            Some(_) => Outcome::Findings,
        }
    }
}
