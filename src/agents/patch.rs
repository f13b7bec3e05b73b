//! Changes to files: as the model writes them in a patch, and as a client lists them once applied.

use std::path::Path;

use super::builder::{EventHandle, SessionBuilder};
use super::recorded_path;
use crate::agents::session::{Actor, WriteKind};
use crate::formats::Json;

/// One file's change, from a patch or an editing tool.
pub struct FileChange {
    pub path: String,
    pub change: WriteKind,
    pub added_text: Option<String>,
}

pub fn parse(patch: &str) -> Vec<FileChange> {
    let mut changes: Vec<FileChange> = Vec::new();
    for line in patch.lines().take_while(|line| !line.starts_with("*** End Patch")) {
        match line.strip_prefix("*** ").and_then(|header| header.split_once(": ")) {
            Some(("Add File", path)) => changes.push(FileChange::new(path, WriteKind::Created)),
            Some(("Update File", path)) => changes.push(FileChange::new(path, WriteKind::Edited)),
            Some(("Delete File", path)) => changes.push(FileChange::new(path, WriteKind::Deleted)),
            Some(("Move to", path)) => move_last(&mut changes, path),
            _ => changes.last_mut().into_iter().for_each(|change| change.note_diff_line(line)),
        }
    }
    changes
}

pub fn listed(list: Json) -> Vec<FileChange> {
    let mut changes = Vec::new();
    for (path, entry) in list.fields() {
        let mut change = FileChange::new(&path.text().unwrap_or_default(), WriteKind::Edited);
        match entry.get("type").word() {
            "add" => (change.change, change.added_text) = (WriteKind::Created, entry.get("content").string()),
            "delete" => change.change = WriteKind::Deleted,
            _ => entry.get("unified_diff").text().unwrap_or_default().lines().for_each(|it| change.note_diff_line(it)),
        }
        changes.push(change);
        if let Some(destination) = entry.get("move_path").string() {
            move_last(&mut changes, &destination);
        }
    }
    changes
}

/// For a shell command that is only a call of `apply_patch`, the folder that it first changes to, if any.
pub fn shell_invocation(command: &str) -> Option<Option<&str>> {
    let (invocation, _) = command.split_once("*** Begin Patch")?;
    let invocation = invocation.trim_start();
    let (folder, rest) = match invocation.strip_prefix("cd ").and_then(|rest| rest.split_once("&&")) {
        Some((folder, rest)) => (Some(folder.trim().trim_matches(['"', '\''])), rest.trim_start()),
        None => (None, invocation),
    };
    (rest.starts_with("apply_patch") || rest.starts_with("applypatch")).then_some(folder)
}

/// Whether what follows `before`, the start of a patch as it is written in JSON, lies in a line that the patch adds.
pub fn is_in_added_line(before: &str) -> bool {
    before.rsplit_once("\\n").is_some_and(|(_, line)| line.starts_with('+'))
}

fn move_last(changes: &mut Vec<FileChange>, destination: &str) {
    let added_text = changes.last_mut().and_then(|source| {
        source.change = WriteKind::Deleted;
        source.added_text.take()
    });
    changes.push(FileChange { added_text, ..FileChange::new(destination, WriteKind::Created) });
}

impl FileChange {
    /// A relative path starts at `base`, or else at the thread's folder.
    pub fn add_to(self, builder: &mut SessionBuilder, actor: Actor, base: Option<&Path>) -> EventHandle {
        let path = recorded_path::resolve(&self.path, base.or(builder.cwd.as_deref()));
        builder.write(actor, path, self.change, self.added_text)
    }

    fn new(path: &str, change: WriteKind) -> Self {
        Self { path: path.trim().to_owned(), change, added_text: None }
    }

    fn note_diff_line(&mut self, line: &str) {
        if let Some(added) = line.strip_prefix('+') {
            self.added_text.get_or_insert_default().extend([added, "\n"]);
        }
    }
}
