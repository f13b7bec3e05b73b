//! The record of what `exposure --fix` has changed, which follows the home folder when that moves.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::agents::setup;
use crate::base::error::{Error, Result};
use crate::base::host::Host;
use crate::base::path::PathExt;
use crate::base::state::{self, State};
use crate::formats::edit::AppliedChange;

/// One change that can be taken back.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FixStep {
    MadePrivate { path: PathBuf, mode_before: u32 },
    ExcludedFromBackup(PathBuf),
    Edited(AppliedChange),
}

#[derive(Default, Serialize, Deserialize)]
struct FixJournal {
    /// The home folder of the steps, as it was given and with its links resolved. Release 0.1.0 did not record it.
    #[serde(default)]
    home: Vec<PathBuf>,
    /// Oldest first.
    steps: Vec<FixStep>,
}

impl State for FixJournal {
    const FILE: &'static str = "fixes.json";
    const VERSION: u32 = 1;
}

/// The steps in force, oldest first, with the paths that they have now.
pub fn steps(host: &Host) -> Result<Vec<FixStep>> {
    let mut journal: FixJournal = state::load(host)?;
    journal.follow_home(host)?;
    Ok(journal.steps)
}

pub fn update(host: &Host, change: impl FnOnce(&mut Vec<FixStep>)) -> Result<()> {
    state::update(host, |journal: &mut FixJournal| {
        journal.follow_home(host)?;
        change(&mut journal.steps);
        Ok(())
    })
}

impl FixStep {
    fn path_mut(&mut self) -> &mut PathBuf {
        match self {
            Self::MadePrivate { path, .. } | Self::ExcludedFromBackup(path) => path,
            Self::Edited(made) => &mut made.file,
        }
    }
}

impl FixJournal {
    /// Moves the steps into the present home, if that is the recorded one after a move, or a copy of it.
    fn follow_home(&mut self, host: &Host) -> Result<()> {
        let Some(home) = host.home() else { return Ok(()) };
        let mut spellings = vec![home.clone()];
        spellings.extend(home.real().ok());
        spellings.dedup();
        let mut former = std::mem::replace(&mut self.home, spellings);
        if former.is_empty() {
            former.extend(self.implied_home(host, &home));
        }
        if self.steps.is_empty() || former == self.home {
            return Ok(());
        }

        // A record outside the home did not move with it, and two homes may share it.
        let came_along = state::folder(host).is_some_and(|folder| is_below_any(&folder, &self.home));
        let is_another = |old: &&PathBuf| old.real().is_ok_and(|real| !self.home.contains(&real));
        if !came_along && let Some(other) = former.iter().find(is_another) {
            return Err(Error::new(
                format!("the state folder records the fixes of another home, {}", other.display()),
                "undo them with HOME set to that, or give this home its own XDG_STATE_HOME",
            ));
        }
        for path in self.steps.iter_mut().map(FixStep::path_mut) {
            if let Some(inside) = former.iter().find_map(|old| path.strip_prefix(old).ok()) {
                *path = home.join(inside);
            }
        }
        Ok(())
    }

    /// For a record that names no home: the folder above a client's, if no step lies in the present home.
    fn implied_home(&mut self, host: &Host, home: &Path) -> Option<PathBuf> {
        let paths: Vec<PathBuf> = self.steps.iter_mut().map(|step| step.path_mut().clone()).collect();
        if paths.is_empty() || paths.iter().any(|path| is_below_any(path, &self.home)) {
            return None;
        }
        let roots = setup::client_roots(host);
        let in_home = roots.iter().filter(|root| *root != home).filter_map(|root| root.strip_prefix(home).ok());
        for relative in in_home {
            if let Some(root) = paths.iter().flat_map(|path| path.ancestors()).find(|it| it.ends_with(relative)) {
                return root.ancestors().nth(relative.components().count()).map(Path::to_owned);
            }
        }
        None
    }
}

fn is_below_any(path: &Path, folders: &[PathBuf]) -> bool {
    folders.iter().any(|folder| path.starts_with(folder))
}
