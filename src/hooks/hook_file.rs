//! Our hooks as they stand in one of a client's files.

use std::path::{Path, PathBuf};

use super::command::{lacks_call_operator, our_command, program_in};
use super::program::is_on_path;
use super::{Installation, script};
use crate::agents::hook_switches::InstalledHook;
use crate::agents::hooks::{HookEvent, HookForm, HookProtocol};
use crate::base::error::Result;
use crate::base::host::Host;
use crate::base::host::system::Os;
use crate::formats::edit::{self, SettingsDraft};

/// A file that has hooks of ours.
pub struct HookFile {
    path: PathBuf,
    program: String,
    is_cut_off: bool,
    /// Those that it should have hooks for. One of an earlier release stands in for its successors.
    pub events: Vec<(&'static str, HookEvent)>,
    /// Empty for a script, which serves every event.
    pub entries: Vec<InstalledHook>,
}

impl HookFile {
    /// `None` if it has none.
    pub fn read(path: &Path, protocol: &HookProtocol) -> Result<Option<Self>> {
        let (mut events, mut entries) = (protocol.events.to_vec(), Vec::new());
        let mut is_cut_off = false;
        let program = if let HookForm::Script(template) = protocol.form {
            let draft = SettingsDraft::open(path)?;
            let present = draft.text().unwrap_or_default();
            script::program_in(present).inspect(|program| is_cut_off = script::is_cut_off(present, template, program))
        } else {
            let settings = edit::read(path)?;
            for &(event, _) in protocol.events.iter().chain(protocol.former_events) {
                let mut list = settings["hooks"][event].as_array().into_iter().flatten().enumerate();
                if let Some((position, command)) = list.find_map(|(at, entry)| Some((at, our_command(entry)?))) {
                    entries.push(InstalledHook { file: path.to_owned(), event, position, command: command.to_owned() });
                }
            }
            entries.first().and_then(|entry| program_in(&entry.command))
        };
        for &(former, moment) in protocol.former_events {
            if entries.iter().any(|entry| entry.event == former) {
                events.iter_mut().filter(|it| it.1 == moment).for_each(|it| it.0 = former);
            }
        }
        events.dedup();
        Ok(program.map(|program| Self { path: path.to_owned(), program, is_cut_off, events, entries }))
    }

    /// What in the file keeps them from running. `has_run` tells whether the client has ever called one.
    pub fn problems(&self, host: &Host, has_run: bool) -> Vec<String> {
        let (file, program, mut problems) = (self.path.display(), &self.program, Vec::new());
        let has_path = program.contains(['/', '\\']);
        if !has_path && !is_on_path(host) {
            problems.push(format!("{program} cannot be found on PATH; install the program there"));
        } else if has_path && !Path::new(program).is_file() {
            problems.push(format!("{program} cannot be found; install again"));
        }
        if self.is_cut_off {
            problems.push(format!("{file} is cut off; install again"));
        }
        let Some(first) = self.entries.first() else { return problems };
        // The entry for prompts comes with snapshots.
        let has_snapshots = Installation::files_with_snapshots(host).contains(&self.path);
        let needed = self.events.iter().filter(|(_, moment)| has_snapshots || *moment != HookEvent::Prompt);
        let missing = needed.filter(|(event, _)| self.entries.iter().all(|entry| entry.event != *event));
        problems.extend(missing.map(|(event, _)| format!("{event} has no entry in {file}; install again")));
        // Some clients have another shell, or add what is missing.
        if host.os() == Os::Windows && lacks_call_operator(&first.command) && !has_run {
            problems.push(format!("PowerShell cannot run the commands in {file}; install again"));
        }
        problems
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::agents::hooks::protocols;
    use crate::hooks::command::launcher;

    #[test]
    fn on_windows_a_quoted_path_is_a_problem_unless_it_is_written_for_powershell_or_has_run() {
        let root = tempfile::tempdir().unwrap();
        let (host, path) = (Host::isolated(root.path()).with_os(Os::Windows), root.path().join("settings.json"));
        let (_, protocol) = protocols().find(|(agent, _)| agent.id == "claude-code").unwrap();
        let HookForm::Entries { entry, .. } = protocol.form else { panic!("it has entries") };
        let program = r"C:\My Tools\afterrun.exe";
        for (os, has_run, is_problem) in
            [(Os::Linux, false, true), (Os::Linux, true, false), (Os::Windows, false, false)]
        {
            let entry = entry(&format!("{} hooks run claude-code Stop", launcher(program, os)), HookEvent::Stop);
            assert_eq!(entry["hooks"][0]["shell"] == "powershell", os == Os::Windows);
            std::fs::write(&path, json!({"hooks": {"Stop": [entry]}}).to_string()).unwrap();
            let problems = HookFile::read(&path, protocol).unwrap().unwrap().problems(&host, has_run);
            assert_eq!(problems.iter().any(|problem| problem.starts_with("PowerShell")), is_problem);
        }
    }
}
