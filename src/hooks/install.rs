//! Adding our entries to the clients' settings, and taking them out again.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::command::{launcher, our_command};
use super::passed_over::{self, PassedOver};
use super::program::{self, ProgramCopy};
use super::{plugin, script, snapshots};
use crate::agents::hooks::{HookForm, HookProtocol};
use crate::agents::session::AgentName;
use crate::base::error::{Error, Result};
use crate::base::host::Host;
use crate::base::host::system::Os;
use crate::base::state::{self, State};
use crate::formats::edit::{self, AppliedChange, SettingChange, SettingsDraft};
use crate::report::{Document, NextStep, Outcome, Report, Row, Section, Tone};
use crate::rewind::shelf::{self, KeptSnapshots};

/// The changes made to clients' settings, from which uninstalling restores the same bytes.
#[derive(Default, Serialize, Deserialize)]
struct InstallJournal {
    /// Oldest first.
    made: Vec<AppliedChange>,
    /// The files whose hooks the user has installed from a plan that named snapshots.
    #[serde(default)]
    with_snapshots: BTreeSet<PathBuf>,
}

impl State for InstallJournal {
    const FILE: &'static str = "hooks.json";
    const VERSION: u32 = 1;
}

/// The plan for installing or removing hooks, or its result.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Installation {
    is_uninstall: bool,
    applied: bool,
    agents: Vec<InstallTarget>,
    /// Empty if the user has named the agents.
    passed_over: Vec<PassedOver>,
    /// Where the hooks keep snapshots. Missing in an uninstall.
    snapshot_folder: Option<String>,
    /// Those that an uninstall leaves, since one may be the only copy of lost work.
    snapshots_left: Option<KeptSnapshots>,
    /// Missing if the hooks run the program where it is.
    program_copy: Option<ProgramCopy>,
    /// The hooks name the program without a path, and it is not on PATH.
    lacks_program: bool,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct InstallTarget {
    agent: &'static str,
    file: String,
    /// Those whose entry is added or removed.
    events: Vec<String>,
    /// Whether snapshots begin with this, or in an uninstall end.
    changes_snapshots: bool,
    step_for_user: Option<&'static str>,
    #[serde(skip)]
    title: &'static str,
    #[serde(skip)]
    edit: Option<HookFileEdit>,
}

struct HookFileEdit {
    file: PathBuf,
    draft: SettingsDraft,
    undone: Vec<AppliedChange>,
    made: Vec<AppliedChange>,
}

/// A project's file is shared, so it names no path. Elsewhere one is needed: an editor's PATH is not the shell's.
fn program(host: &Host, is_shared: bool) -> Result<String> {
    if is_shared {
        return Ok("afterrun".to_owned());
    }
    Ok(program::lasting_path(host)?.to_string_lossy().into_owned())
}

/// Every entry in a client's settings, ours or not, with its event.
fn entries(settings: &Value) -> impl Iterator<Item = (&String, &Value)> {
    let lists = settings["hooks"].as_object().into_iter().flatten();
    lists.flat_map(|(event, list)| list.as_array().into_iter().flatten().map(move |entry| (event, entry)))
}

fn event_of(made: &AppliedChange) -> Option<String> {
    if let SettingChange::Append { keys, .. } = &made.change { keys.get(1).cloned() } else { None }
}

/// It is the only value that we set.
fn is_version(made: &AppliedChange) -> bool {
    matches!(made.change, SettingChange::Set { .. })
}

impl Installation {
    /// `project` is the root of the project whose settings are meant.
    pub fn plan(
        host: &Host,
        clients: &[(AgentName, &HookProtocol)],
        project: Option<&Path>,
        is_uninstall: bool,
    ) -> Result<Self> {
        let (journal, program) = (state::load::<InstallJournal>(host)?, program(host, project.is_some())?);
        let mut agents = Vec::new();
        for (agent, protocol) in clients {
            let file = project.map(|root| root.join(protocol.project_file)).or_else(|| protocol.user_path(host));
            let file = file.ok_or_else(|| Error::new("there is no home folder", "set HOME"))?;
            let program = (!is_uninstall).then_some(program.as_str());
            let (edit, events) = HookFileEdit::plan(file, (*agent, *protocol), program, host.os(), &journal)?;
            agents.push(InstallTarget {
                agent: agent.id,
                title: agent.title,
                file: edit.file.display().to_string(),
                events,
                changes_snapshots: journal.with_snapshots.contains(&edit.file) == is_uninstall,
                step_for_user: if is_uninstall { plugin::step_to_remove(host, *agent) } else { protocol.step_for_user },
                edit: Some(edit),
            });
        }
        let snapshot_folder = shelf::folder(host).ok().filter(|_| !is_uninstall).map(|it| it.display().to_string());
        let snapshots_left = KeptSnapshots::of(host).filter(|_| is_uninstall);
        let files = agents.iter().map(|target| target.file.as_str());
        let program_copy = if project.is_none() { ProgramCopy::plan(host, files, is_uninstall)? } else { None };
        Ok(Self {
            is_uninstall,
            applied: false,
            agents,
            passed_over: Vec::new(),
            snapshot_folder,
            snapshots_left,
            program_copy,
            lacks_program: project.is_some() && !is_uninstall && !program::is_on_path(host),
        })
    }

    /// Adds the agents that an install for every one found here leaves out.
    pub fn naming_the_rest(self, host: &Host) -> Self {
        Self { passed_over: passed_over::all(host), ..self }
    }

    pub fn has_work(&self) -> bool {
        self.changes_entries() || self.agents.iter().any(|target| target.changes_snapshots) || self.changes_copy()
    }

    fn changes_copy(&self) -> bool {
        self.program_copy.as_ref().is_some_and(ProgramCopy::has_work)
    }

    fn changes_entries(&self) -> bool {
        self.agents.iter().any(|target| !target.events.is_empty())
    }

    /// The files of settings whose hooks may take snapshots.
    pub fn files_with_snapshots(host: &Host) -> BTreeSet<PathBuf> {
        state::load::<InstallJournal>(host).unwrap_or_default().with_snapshots
    }

    fn snapshot_rows(&self) -> Vec<Row> {
        let mut rows = Vec::new();
        if let Some(folder) = self.snapshot_folder.as_ref().filter(|_| self.has_work()) {
            rows.extend(snapshots::description(folder).map(|line| Row::new(Tone::Plain, "", line)));
        }
        if let Some(left) = &self.snapshots_left {
            let mut row =
                Row::new(Tone::Plain, "", format!("{}: these stay, and only a hook removes old ones", left.amount()));
            row.commands.push(NextStep::new(left.removal(), "remove"));
            rows.push(row);
        }
        rows
    }

    /// The changes that an uninstall would undo, as far as the record can be read.
    pub fn edits_in_force(host: &Host) -> Vec<AppliedChange> {
        state::load::<InstallJournal>(host).unwrap_or_default().made
    }

    /// `other_edits` are those in force that another command has made.
    pub fn carry_out(mut self, host: &Host, other_edits: &[AppliedChange]) -> Result<Self> {
        let is_uninstall = self.is_uninstall;
        self.program_copy.iter().try_for_each(ProgramCopy::write)?;
        for HookFileEdit { file, draft, undone, made } in self.agents.iter_mut().filter_map(|it| it.edit.take()) {
            state::update(host, |journal: &mut InstallJournal| {
                draft.save()?;
                journal.with_snapshots.remove(&file);
                journal.with_snapshots.extend((!is_uninstall).then_some(file));
                journal.made.retain(|it| !undone.contains(it));
                journal.made.extend(made.into_iter().map(|it| it.after(other_edits)));
                Ok(())
            })?;
        }
        self.program_copy.iter().try_for_each(|copy| copy.settle(host))?;
        Ok(Self { applied: true, ..self })
    }
}

impl HookFileEdit {
    /// Makes the hooks in `file` call `program`, or with `None` removes them. Also returns the events that this changes.
    fn plan(
        file: PathBuf,
        (agent, protocol): (AgentName, &HookProtocol),
        program: Option<&str>,
        os: Os,
        journal: &InstallJournal,
    ) -> Result<(Self, Vec<String>)> {
        match protocol.form {
            HookForm::Entries { entry, file_version } => {
                let mut wanted = Vec::new();
                if let Some(launcher) = program.map(|program| launcher(program, os)) {
                    for &(event, moment) in protocol.events {
                        let command = format!("{launcher} hooks run {} {event}", agent.id);
                        wanted.push(SettingChange::append(&["hooks", event], entry(&command, moment)));
                    }
                }
                let edit = Self::towards(file, &wanted, file_version, journal)?;
                let events =
                    if program.is_some() { &edit.made } else { &edit.undone }.iter().filter_map(event_of).collect();
                Ok((edit, events))
            }
            HookForm::Script(template) => {
                let mut draft = SettingsDraft::open(&file)?;
                let differs =
                    script::change(&mut draft, &file, program.map(|program| script::text(template, program)))?;
                let events = protocol.events.iter().filter(|_| differs).map(|(event, _)| (*event).to_owned()).collect();
                Ok((Self { file, draft, undone: Vec::new(), made: Vec::new() }, events))
            }
        }
    }

    /// Leaves `wanted` as our only entries in the file.
    fn towards(
        file: PathBuf,
        wanted: &[SettingChange],
        version: Option<u64>,
        journal: &InstallJournal,
    ) -> Result<Self> {
        let (settings, mut draft) = (edit::read(&file)?, SettingsDraft::open(&file)?);
        let ours = entries(&settings).filter(|(_, entry)| our_command(entry).is_some());
        let present: Vec<_> =
            ours.map(|(event, entry)| SettingChange::append(&["hooks", event], entry.clone())).collect();
        if present.len() == wanted.len() && wanted.iter().all(|change| present.contains(change)) {
            return Ok(Self { file, draft, undone: Vec::new(), made: Vec::new() });
        }

        // The user's own hooks may have come to need the version.
        let is_only_ours = entries(&settings).count() == present.len();
        let is_due =
            |it: &&AppliedChange| it.file == file && (present.contains(&it.change) || is_only_ours && is_version(it));
        let recorded: Vec<_> = journal.made.iter().filter(is_due).cloned().collect();
        let unrecorded = present.iter().filter(|change| recorded.iter().all(|it| it.change != **change));
        let assumed = unrecorded.map(|change| AppliedChange::assumed(&file, change.clone()));
        let undone: Vec<_> = assumed.chain(recorded.iter().rev().cloned()).collect();
        undone.iter().try_for_each(|it| draft.undo(it))?;

        let needs_version = !wanted.is_empty() && (settings["version"].is_null() || undone.iter().any(is_version));
        let version = version.filter(|_| needs_version).map(|version| SettingChange::set(&["version"], version));
        let mut made = Vec::new();
        for change in version.iter().chain(wanted) {
            made.extend(draft.apply(change)?);
        }
        Ok(Self { file, draft, undone, made })
    }
}

impl Report for Installation {
    const SCHEMA: &'static str = "afterrun/hooks-install/v1";

    fn document(&self) -> Document {
        let headline = match (self.has_work(), self.is_uninstall, self.applied) {
            (false, false, _) => "The hooks are installed already.",
            (false, true, _) => "No hook of afterrun is installed there.",
            (true, _, false) if !self.changes_entries() && self.changes_copy() => {
                "The entries stay as they are. This would change the copy of the program."
            }
            (true, false, false) if !self.changes_entries() => {
                "The entries are there. This would let them take snapshots."
            }
            (true, true, false) if !self.changes_entries() => "The entries are gone. This would end snapshots too.",
            (true, false, false) => "This would add one entry to each of these events.",
            (true, false, true) if self.lacks_program => "Installed. The hooks run once afterrun is on PATH.",
            (true, false, true) => "Installed. The hooks run in sessions that start from now on.",
            (true, true, false) => "This would remove afterrun's entry from each of these events.",
            (true, true, true) => "Uninstalled.",
        };
        let changed = self.agents.iter().filter(|target| !target.events.is_empty());
        let rows =
            changed.map(|target| Row::new(Tone::Plain, target.title, &target.file).detail(target.events.join(", ")));
        let steps =
            self.agents.iter().filter_map(|target| Some(Row::new(Tone::Unsure, target.title, target.step_for_user?)));
        let lack =
            self.lacks_program.then(|| Row::new(Tone::Unsure, "", "put afterrun on PATH, or these hooks cannot run"));
        let is_installed = self.applied && !self.is_uninstall;
        Document {
            sections: vec![
                Section::new("", rows),
                Section::new("Passed over", passed_over::rows(&self.passed_over)),
                Section::new("Program", self.program_copy.as_ref().and_then(ProgramCopy::row)),
                Section::new("Snapshots", self.snapshot_rows()),
                Section::new("Left to you", steps.chain(lack)),
            ],
            next: Vec::from_iter(is_installed.then(|| NextStep::new("afterrun hooks status", "see that they run"))),
            ..Document::new(if self.applied { Tone::Good } else { Tone::Plain }, headline)
        }
    }

    fn outcome(&self, _strict: bool) -> Outcome {
        if self.has_work() && !self.applied { Outcome::Findings } else { Outcome::Clean }
    }
}
