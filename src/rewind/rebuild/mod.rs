//! A session's start without a snapshot: from git, and from what the client kept. `docs/rewind-without-hooks.md` has
//! the rules.

mod checkout;
mod checkpoint;
mod evidence;
mod project;
mod reflog;
mod stashes;
mod text;
mod trail;
mod version;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use self::checkout::NewCheckout;
use self::evidence::{FileEvidence, FileStanding};
use self::project::PresentProject;
use self::trail::{Point, Trail};
use self::version::FileVersion;
use super::outcome::{RewoundFile, RewoundState};
use crate::activity::git::subcommand;
use crate::agents;
use crate::agents::session::{Actor, Session};
use crate::base::error::{Error, Result};
use crate::base::host::Host;
use crate::base::path::PathExt;
use crate::base::text::some_of;
use crate::rescue::restore::build_aside;

/// The moment to go back to.
#[derive(Clone, Copy)]
struct TargetMoment<'a> {
    session: &'a Session,
    /// It lies just before this event.
    event: usize,
    /// The session's start where the client records no other time, so never later than the moment.
    time: Option<Timestamp>,
    is_timed: bool,
}

impl TargetMoment<'_> {
    /// The git call of some kind that was running in this second, if it was the only one since the moment.
    fn git_call_in(&self, second: i64, is_wanted: fn(&str, &[String]) -> bool) -> Option<Point> {
        let mut found = Vec::new();
        for (position, event) in self.session.events.iter().enumerate().skip(self.event) {
            let Some(command) = event.command() else { continue };
            if event
                .time
                .zip(command.ended)
                .is_some_and(|(from, to)| (from.as_second()..=to.as_second()).contains(&second))
            {
                let calls = command.script().calls.iter().map(subcommand).enumerate();
                let wanted = calls.filter(|(_, call)| call.is_some_and(|(verb, args)| is_wanted(verb, args)));
                found.extend(wanted.map(|(index, _)| (position, index + 1)));
            }
        }
        found.pop().filter(|_| found.is_empty())
    }
}

/// Makes `folder` as the project was just before `session.events[before_event]`, which is 0 for the session's start.
///
/// `folder` is absolute, and new or empty. A failure leaves nothing there, and the project is never touched.
pub fn rebuild(host: &Host, session: &Session, before_event: usize, folder: &Path) -> Result<RewoundState> {
    let session = &agents::with_copies(host, session)?;
    let first = session.events.iter().skip(before_event).find(|event| event.actor != Actor::Client);
    let own_time = first.and_then(|event| event.time);
    let time = own_time.or(session.started);
    let is_timed = own_time.is_some() || before_event == 0 && time.is_some();
    let moment = TargetMoment { session, event: before_event, time, is_timed };
    let project = PresentProject::find(host, moment)?;
    let trail = Trail::of(moment, &project);
    if project.root.is_none() && trail.paths().next().is_none() {
        let cause = format!("{} is gone, and the client kept none of its files", project.recorded_root.display());
        return Err(Error::new(cause, "if the project has moved, run this in its new folder"));
    }
    build_aside(folder, |root, scratch| {
        let mut state = RewoundState { original: project.recorded_root.display().to_string(), ..Default::default() };
        state.doubts.clone_from(&project.doubts);
        let checkout = match &project.repository {
            Some(original) => Some(NewCheckout::make(original, moment, &project, root, scratch, &mut state)?),
            None => None,
        };
        let evidence = FileEvidence { moment, project: &project, trail: &trail, checkout: checkout.as_ref(), root };
        place_files(&evidence, &mut state).map_err(|error| Error::io("write in", folder, &error))?;
        if let Some(checkout) = checkout {
            checkout.finish(&project, &trail, &mut state)?;
        }
        Ok(state)
    })
}

/// Puts each file that may have differed from the commit in its place, and in one of the lists.
fn place_files(evidence: &FileEvidence, state: &mut RewoundState) -> std::io::Result<()> {
    let paths: BTreeSet<PathBuf> = evidence.paths();
    let (mut changes, mut passed_over, mut present) = (Vec::new(), Vec::new(), Vec::new());
    for path in &paths {
        let (version, standing) = evidence.weigh(path);
        let is_as_committed = version.is_same_as(&evidence.committed(path));
        let file = |reason| RewoundFile { path: path.slashed().display().to_string(), reason };
        match standing {
            FileStanding::Sure(_) if is_as_committed => {}
            FileStanding::Sure(_) if matches!(version, FileVersion::Absent) => {
                state.sure.push(file("deleted, as it was".to_owned()));
            }
            FileStanding::Sure(source) => state.sure.push(file(source.to_owned())),
            FileStanding::Unsure(reason) => state.unsure.push(file(reason)),
            FileStanding::Missing(reason) => state.missing.push(file(reason)),
            FileStanding::MayHaveExisted => passed_over.push(path.display().to_string()),
        }
        if !matches!(version, FileVersion::Absent) {
            present.push(path.as_path());
        }
        if !is_as_committed {
            changes.push((path, version));
        }
    }
    // A file may take the place of a folder.
    changes.sort_by_key(|(_, version)| !matches!(version, FileVersion::Absent));
    for (path, version) in changes {
        version.place(evidence.root, path)?;
    }
    let misfits = evidence.checkout.map(NewCheckout::name_rules).unwrap_or_default().misfits(present.iter().copied());
    present.retain(|path| misfits.contains(path.as_os_str()));
    if !present.is_empty() {
        let names: Vec<_> = present.iter().map(|path| path.display().to_string()).collect();
        state.doubts.push(format!("which file has these names, which this disk takes for others: {}", some_of(&names)));
    }
    let thinned = evidence.thinned_folders(&paths);
    if !thinned.is_empty() {
        state.doubts.push(format!("what else was in {}", some_of(&thinned)));
    }
    if !evidence.knows_all_names() {
        if !passed_over.is_empty() {
            state
                .doubts
                .push(format!("whether these were there already, so they are left out: {}", some_of(&passed_over)));
        }
        if evidence.project.has_folder_changed(&paths) {
            state.doubts.push("whether there were untracked files that have been removed since".to_owned());
        }
    }
    Ok(())
}
