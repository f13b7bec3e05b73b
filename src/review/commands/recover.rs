//! The command that brings back what an act took away.

use std::path::Path;

use super::scene::Scene;
use crate::base::disk;
use crate::base::host::real_path;
use crate::base::text::{shell_quote, short_id, short_session_id};
use crate::rewind::turns;

/// Something that went, by what is left of it.
pub enum LostWork<'a> {
    Stash {
        id: &'a str,
    },
    /// Commits that this clone still has, and the name for a branch at their tip.
    Commits {
        branch: &'a str,
        tip: &'a str,
    },
    /// Uncommitted work of which git has no copy, and the event that took it.
    Files {
        position: usize,
    },
}

pub fn command(scene: &Scene, folder: &Path, lost: &LostWork) -> Option<String> {
    let git = scene.git_in(folder);
    match lost {
        LostWork::Stash { id } => Some(format!("{git} stash apply {}", shell_quote(id))),
        LostWork::Commits { branch, tip } => {
            Some(format!("{git} branch {} {}", shell_quote(branch.trim_start_matches('-')), shell_quote(tip)))
        }
        LostWork::Files { position } => {
            let is_elsewhere = scene.machine.is_some() && scene.own_machine().is_none();
            (!is_elsewhere && scene.top_of(folder) == scene.top).then(|| rewind(scene, *position))
        }
    }
}

/// The command that makes, beside the project, its state at the prompt before event `position`.
fn rewind(scene: &Scene, position: usize) -> String {
    let (id, turn) = (short_session_id(&scene.session.id), turns::number_at(scene.session, position));
    let (option, suffix) = if turn > 1 { (format!(" --turn {turn}"), format!("-{turn}")) } else { Default::default() };
    let here = scene.machine.map(|machine| real_path(machine.host.cwd())).unwrap_or_default();
    let inside = scene.local(&scene.top).and_then(|top| here.strip_prefix(real_path(&top)).ok());
    let depth = inside.map_or(0, |inside| inside.iter().count());
    let folder = format!("{}{}-before{suffix}", "../".repeat(depth + 1), disk::name(&scene.top));
    format!("afterrun restore {} {}{option}", shell_quote(id), shell_quote(&folder))
}

/// A name for a branch that keeps commits whose own branch has moved on.
pub fn spare_branch(tip: &str) -> String {
    format!("recovered-{}", short_id(tip))
}
