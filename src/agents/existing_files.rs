//! Telling a new file from one that is written over, for clients whose results do not say.

use std::collections::HashSet;
use std::path::PathBuf;

use super::builder::{EventHandle, SessionBuilder};
use super::session::{Action, WriteKind};

/// The files that a session has read or written so far.
#[derive(Default)]
pub struct ExistingFiles(HashSet<PathBuf>);

impl ExistingFiles {
    /// Takes a call that succeeded. A write of a file that is known to be there becomes an edit.
    pub fn note(&mut self, builder: &mut SessionBuilder, event: EventHandle) {
        match builder.event(event).map(|event| &mut event.action) {
            Some(Action::Read(path)) => drop(self.0.insert(path.clone())),
            Some(Action::Write(write)) if write.change == WriteKind::Deleted => drop(self.0.remove(&write.path)),
            Some(Action::Write(write)) => {
                let was_there = !self.0.insert(write.path.clone());
                write.change = if was_there { WriteKind::Edited } else { write.change };
            }
            _ => {}
        }
    }
}
