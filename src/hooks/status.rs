//! What is installed, when each hook last ran, and its last error.

use std::path::Path;

use jiff::Timestamp;
use serde::Serialize;

use super::hook_file::HookFile;
use super::install::Installation;
use super::log::{self, LogTopic};
use super::{FINISH, plugin, program};
use crate::agents::hooks::HookProtocol;
use crate::agents::session::AgentName;
use crate::base::host::Host;
use crate::base::text::{ago, count};
use crate::report::{Document, NextStep, Outcome, Report, Row, Section, Tone};
use crate::rewind::shelf::KeptSnapshots;
use crate::settings::{self, Settings};

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct HooksStatus {
    agents: Vec<ClientStatus>,
    settings_file: Option<String>,
    settings_error: Option<String>,
    /// The opt-in settings that are on.
    switched_on: Vec<&'static str>,
    kept_snapshots: Option<KeptSnapshots>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct ClientStatus {
    agent: &'static str,
    installed: bool,
    files: Vec<String>,
    /// The folder of our plugin, if that is switched on.
    plugin: Option<String>,
    /// Whether the hooks run a kept copy of the program that differs from this one.
    runs_another_build: bool,
    hooks: Vec<HookStatus>,
    problems: Vec<String>,
    snapshots: SnapshotSwitch,
    /// What a hook could not show the user at the time.
    notice: Option<String>,
    #[serde(skip)]
    is_in_projects_only: bool,
    #[serde(skip)]
    title: &'static str,
    #[serde(skip)]
    step_for_user: Option<&'static str>,
}

/// Whether a client's hooks take snapshots.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
enum SnapshotSwitch {
    On,
    /// By the settings, or for want of hooks.
    Off,
    /// The hooks did not come from a plan that named snapshots.
    AwaitsInstall,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct HookStatus {
    event: &'static str,
    #[cfg_attr(test, schemars(with = "Option<String>"))]
    last_ran: Option<Timestamp>,
    last_error: Option<String>,
    #[cfg_attr(test, schemars(with = "Option<String>"))]
    last_error_at: Option<Timestamp>,
}

impl HookStatus {
    fn of(host: &Host, agent: AgentName, event: &'static str) -> Self {
        let error = log::read(host, agent.id, event, LogTopic::Failed);
        Self {
            event,
            last_ran: log::read(host, agent.id, event, LogTopic::Ran).map(|entry| entry.time),
            last_error_at: error.as_ref().map(|entry| entry.time),
            last_error: error.map(|entry| entry.text),
        }
    }

    fn is_failing(&self) -> bool {
        self.last_error_at.is_some() && self.last_error_at >= self.last_ran
    }

    fn row(&self) -> Row {
        let now = Timestamp::now();
        let ran = self.last_ran.map_or("has not run yet".to_owned(), |time| format!("ran {}", ago(time, now)));
        let tone = match self.last_ran {
            _ if self.is_failing() => Tone::Bad,
            Some(_) => Tone::Good,
            None => Tone::Unsure,
        };
        let row = Row::new(tone, self.event, ran);
        match (&self.last_error, self.last_error_at) {
            (Some(error), Some(time)) => row.detail(format!("last error, {}: {error}", ago(time, now))),
            _ => row,
        }
    }
}

impl ClientStatus {
    fn of(
        host: &Host,
        agent: AgentName,
        protocol: &HookProtocol,
        project: Option<&Path>,
        skips_snapshots: bool,
    ) -> Self {
        let (mut files, mut problems, mut events) = (Vec::new(), Vec::new(), protocol.events.to_vec());
        let hook = |event| HookStatus::of(host, agent, event);
        let has_run = events.iter().any(|(event, _)| hook(event).last_ran.is_some());
        let mut entries = Vec::new();
        for path in protocol.files(host, project) {
            match HookFile::read(&path, protocol) {
                Ok(Some(file)) => {
                    problems.extend(file.problems(host, has_run));
                    files.push(path.display().to_string());
                    events = file.events;
                    entries.extend(file.entries);
                }
                Ok(None) => {}
                Err(error) => problems.push(error.cause),
            }
        }
        let finish = Some(hook(FINISH)).filter(|hook| hook.last_ran.is_some());
        let notice = log::read(host, agent.id, "secrets", LogTopic::Noticed);
        let plugin = plugin::folder(host, agent, project).map(|folder| folder.display().to_string());
        if plugin.is_some() && !plugin::finds_program(host) {
            problems.push("the plugin cannot find afterrun; put it on PATH".to_owned());
        }
        let installed = !files.is_empty() || plugin.is_some();
        if installed {
            problems.extend((protocol.switched_off)(host, project, &entries));
        }
        let agreed = Installation::files_with_snapshots(host);
        let snapshots = if skips_snapshots || !installed {
            SnapshotSwitch::Off
        } else if files.iter().any(|file| agreed.contains(Path::new(file))) {
            SnapshotSwitch::On
        } else {
            SnapshotSwitch::AwaitsInstall
        };
        let is_in_projects_only =
            project.is_some_and(|root| files == [root.join(protocol.project_file).display().to_string()]);
        Self {
            agent: agent.id,
            title: agent.title,
            installed,
            plugin,
            runs_another_build: program::runs_another_build(host, &files),
            files,
            hooks: events.iter().map(|(event, _)| hook(event)).chain(finish).collect(),
            problems,
            snapshots,
            is_in_projects_only,
            notice: notice.map(|entry| format!("{}: {}", ago(entry.time, Timestamp::now()), entry.text)),
            step_for_user: protocol.step_for_user,
        }
    }

    fn faults(&self) -> usize {
        self.problems.len() + self.hooks.iter().filter(|hook| self.installed && hook.is_failing()).count()
    }

    fn section(&self) -> Section {
        let mut rows: Vec<_> = self.hooks.iter().filter(|_| self.installed).map(HookStatus::row).collect();
        rows.extend(self.problems.iter().map(|problem| Row::new(Tone::Bad, "problem", problem)));
        if self.snapshots == SnapshotSwitch::AwaitsInstall {
            let mut row = Row::new(
                Tone::Unsure,
                "snapshots",
                "not taken yet; with them, `afterrun restore` brings back lost work",
            );
            let scope = if self.is_in_projects_only { " --project" } else { "" };
            row.commands.push(NextStep::new(format!("afterrun hooks install --agent {}{scope}", self.agent), "begin"));
            rows.push(row);
        }
        if self.runs_another_build {
            let mut row = Row::new(Tone::Unsure, "program", "the hooks run a copy of another build of afterrun");
            row.commands.push(NextStep::new(format!("afterrun hooks install --agent {}", self.agent), "replace"));
            rows.push(row);
        }
        let is_idle = self.installed && self.hooks.iter().all(|hook| hook.last_ran.is_none());
        let notes = self.notice.as_deref().into_iter().chain(self.step_for_user.filter(|_| is_idle));
        rows.extend(notes.map(|note| Row::new(Tone::Unsure, "note", note)));
        let title = self.files.iter().fold(self.title.to_owned(), |title, file| format!("{title} · {file}"));
        Section::new(if self.plugin.is_some() { format!("{title} · plugin") } else { title }, rows)
    }
}

impl HooksStatus {
    pub fn of(host: &Host, clients: &[(AgentName, &HookProtocol)], project: Option<&Path>) -> Self {
        let settings = Settings::of(host);
        let on = settings.as_ref().map(|settings| settings.hooks.clone()).unwrap_or_default();
        let switches = [
            ("block_at_risk", on.block_at_risk),
            ("mask_secrets", on.mask_secrets),
            ("scrub_on_end", on.scrub_on_end),
            ("push_on_end", on.push_on_end.is_some()),
        ];
        Self {
            agents: clients
                .iter()
                .map(|(agent, protocol)| ClientStatus::of(host, *agent, protocol, project, on.skips_snapshots))
                .collect(),
            settings_file: settings::user_file(host).map(|file| file.display().to_string()),
            settings_error: settings.err().map(|error| error.cause),
            switched_on: switches.into_iter().filter(|(_, is_on)| *is_on).map(|(name, _)| name).collect(),
            kept_snapshots: KeptSnapshots::of(host),
        }
    }

    /// Whether secrets are masked for all these clients: the setting is on, and their hooks are installed.
    pub fn masks_secrets(&self) -> bool {
        self.switched_on.contains(&"mask_secrets") && self.agents.iter().all(|agent| agent.installed)
    }

    pub fn is_installed(&self) -> bool {
        self.agents.iter().any(|agent| agent.installed)
    }

    /// Whether a client seems to have none only because its settings could not be read.
    pub fn is_unread(&self) -> bool {
        self.agents.iter().any(|agent| !agent.installed && !agent.problems.is_empty())
    }

    pub fn faults(&self) -> usize {
        self.agents.iter().map(ClientStatus::faults).sum::<usize>() + usize::from(self.settings_error.is_some())
    }
}

impl Report for HooksStatus {
    const SCHEMA: &'static str = "afterrun/hooks/v1";

    fn document(&self) -> Document {
        let installed: Vec<_> =
            self.agents.iter().filter(|client| client.installed).map(|client| client.title).collect();
        let mut headline = if installed.is_empty() {
            "No hooks are installed.".to_owned()
        } else {
            format!("Hooks are installed for {}.", installed.join(", "))
        };
        if self.faults() > 0 {
            headline += &format!(" {} wrong.", count(self.faults(), "thing is", "things are"));
        }
        let switched_on = if self.switched_on.is_empty() { "nothing".to_owned() } else { self.switched_on.join(", ") };
        let settings = match &self.settings_error {
            Some(error) => Row::new(Tone::Bad, "settings", error),
            None => Row::new(Tone::Plain, "settings", self.settings_file.clone().unwrap_or_default())
                .detail(format!("switched on: {switched_on}")),
        };
        let is = |switch| self.agents.iter().any(|client| client.installed && client.snapshots == switch);
        let switch =
            if is(SnapshotSwitch::On) { Some("on") } else { is(SnapshotSwitch::Off).then_some("switched off") };
        let kept = self.kept_snapshots.as_ref().map(|kept| format!("{} in {}", kept.count, kept.folder));
        let facts: Vec<_> = switch.map(str::to_owned).into_iter().chain(kept).collect();
        let snapshots = (!facts.is_empty()).then(|| Row::new(Tone::Plain, "snapshots", facts.join(" · ")));
        let shared = Section::new("", snapshots.into_iter().chain([settings]));
        Document {
            sections: self.agents.iter().map(ClientStatus::section).chain([shared]).collect(),
            next: Vec::from_iter(
                installed.is_empty().then(|| NextStep::new("afterrun hooks install", "check every turn by itself")),
            ),
            ..Document::new(if self.faults() > 0 { Tone::Bad } else { Tone::Plain }, headline)
        }
    }

    fn outcome(&self, _strict: bool) -> Outcome {
        if self.faults() > 0 { Outcome::Findings } else { Outcome::Clean }
    }
}
