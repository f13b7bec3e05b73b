//! The content of changes to files, within the builder's budget of memory.

use super::{EventHandle, SessionBuilder};
use crate::agents::output::KEPT_BYTES;
use crate::agents::session::{FileWrite, RecordedChanges, Replacement};

impl SessionBuilder<'_> {
    /// Records what a write replaced, in place of what was known. An empty list says nothing, and changes nothing.
    pub fn set_replacements(&mut self, handle: EventHandle, replacements: Vec<Replacement>) {
        let bytes = bytes_in(&replacements);
        if replacements.is_empty() || bytes > KEPT_BYTES {
            return;
        }
        let Some(write) = self.write_mut(handle) else { return };
        let earlier = std::mem::replace(&mut write.replacements, replacements);
        self.kept_bytes = self.kept_bytes.saturating_sub(bytes_in(&earlier));
        self.make_room(bytes);
    }

    /// Records what a shell command did to files.
    pub fn set_changes(&mut self, handle: EventHandle, mut changes: RecordedChanges) {
        let mut bytes = 0;
        for file in &mut changes.files {
            bytes += bytes_in(&file.replacements) + file.added_text.as_ref().map_or(0, String::len);
            if bytes > KEPT_BYTES {
                bytes -= release_text(file);
            }
        }
        self.make_room(bytes);
        if let Some(command) = self.command_mut(handle) {
            command.changes = Some(changes);
        }
    }
}

/// Drops the text that a write holds, and returns its length.
pub(super) fn release_text(write: &mut FileWrite) -> usize {
    write.added_text.take().map_or(0, |text| text.len()) + bytes_in(&std::mem::take(&mut write.replacements))
}

fn bytes_in(replacements: &[Replacement]) -> usize {
    replacements.iter().map(|it| it.before.len() + it.after.len()).sum()
}
