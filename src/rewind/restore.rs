//! Making the new folder: from a snapshot if there is one, and else from what git and the client kept.

use std::path::{Path, PathBuf};

use super::choose::{self, ChosenMoment};
use super::ignored::IgnoredFiles;
use super::outcome::{RewoundFile, RewoundState};
use super::report::{RewindReport, RewindSource};
use super::retry::Retry;
use super::shelf::{self, SnapshotLog};
use super::{rebuild, start, turns};
use crate::agents::session::Session;
use crate::base::error::{Error, Result};
use crate::base::host::{Host, real_path};
use crate::base::state;
use crate::base::suggest;
use crate::base::text::count;
use crate::detect::Redactor;
use crate::git::{Repository, lfs};
use crate::rescue::restore::{self as rescue, RescueSource};

/// The state that the user wants back, and where.
pub struct RewindRequest<'a> {
    pub session: &'a Session,
    /// From 1.
    pub turn: usize,
    /// Absolute.
    pub folder: &'a Path,
    /// URLs that may have the history which a snapshot builds on.
    pub more_remotes: &'a [String],
}

pub fn restore(host: &Host, request: &RewindRequest, redactor: &Redactor) -> Result<RewindReport> {
    let RewindRequest { session, turn, folder, .. } = *request;
    let (positions, prompts): (Vec<_>, Vec<_>) = turns::prompts(session).into_iter().unzip();
    let last_turn = prompts.len().max(1);
    if turn > last_turn {
        let cause = format!("the session has {}", count(last_turn, "turn", "turns"));
        return Err(Error::new(cause, "each prompt begins one; `afterrun sessions S` shows them"));
    }
    rescue::require_free(folder)?;
    let kept = shelf::session_folder(host, session.agent, &session.id).ok();
    let (log, mut notes) = match kept.as_deref().map(state::load_in::<SnapshotLog>) {
        Some(Err(error)) => (SnapshotLog::default(), vec![format!("its snapshots were not used: {}", error.cause)]),
        Some(Ok(log)) => (log, Vec::new()),
        None => Default::default(),
    };
    let snapshot_of = |turn| {
        let chosen = choose::moment(&log.moments, &session.events, &positions, turn)?;
        let kept = kept.as_deref()?;
        let bundle = shelf::bundle_path(kept, chosen.moment.bundle);
        let first = chosen.moment.builds_on_first.then(|| shelf::bundle_path(kept, 0));
        (bundle.is_file() && first.as_deref().is_none_or(Path::is_file)).then_some((chosen, bundle, first))
    };
    let (source, taken_at, state, lost) = match snapshot_of(turn) {
        Some((chosen, bundle, first)) => {
            let (state, lost) = from_snapshot(host, request, &chosen, bundle, first)?;
            (RewindSource::Snapshot, Some(chosen.moment.time), state, lost)
        }
        None => {
            let before_event = if turn == 1 { 0 } else { positions[turn - 1] };
            (RewindSource::Records, None, rebuild::rebuild(host, session, before_event, folder)?, Vec::new())
        }
    };
    let folder = real_path(folder);
    let retry = prompts.get(turn - 1).map(|prompt| Retry::new(session, prompt, &state, &folder, redactor));
    let baseline = start::receipt_of_start(host, session).filter(|_| turn == 1);
    let ignored = IgnoredFiles::of(host, baseline.as_ref(), [state.original.as_ref(), &folder], redactor);
    notes.extend(session.warnings.iter().cloned());
    Ok(RewindReport {
        session: session.id.clone(),
        agent: session.agent.id,
        title: session.agent.title,
        folder: folder.display().to_string(),
        turn,
        turns: last_turn,
        turns_with_snapshot: (1..=last_turn).filter(|turn| snapshot_of(*turn).is_some()).collect(),
        source,
        taken_at,
        state,
        lost,
        ignored,
        notes,
        retry,
    })
}

/// With what the snapshot named, other than files, and could not be had.
fn from_snapshot(
    host: &Host,
    request: &RewindRequest,
    ChosenMoment { moment, doubt }: &ChosenMoment,
    bundle: PathBuf,
    first: Option<PathBuf>,
) -> Result<(RewoundState, Vec<String>)> {
    let original = Repository::discover(host, moment.root.as_ref()).ok().flatten();
    let removal = suggest::shell().remove_file(&bundle.to_string_lossy());
    let source = RescueSource::Snapshot { bundle, first, lfs_store: original.as_ref().map(lfs::store) };
    let report = rescue::restore(host, &source, request.folder, request.more_remotes).map_err(|error| {
        Error::new(
            error.cause,
            format!("try another --turn; if the snapshot is damaged, the client's records are used after `{removal}`"),
        )
    })?;
    let account = report.snapshot.unwrap_or_default();
    let kept = |path: String| {
        let is_there = request.folder.join(&path).symlink_metadata().is_ok();
        RewoundFile { path, reason: if is_there { "from the snapshot" } else { "deleted, as it was" }.to_owned() }
    };
    let mut missing: Vec<_> = account.left_out.into_iter().map(|(path, reason)| RewoundFile { path, reason }).collect();
    missing.sort_by_key(|file| file.path.matches('/').count());
    let mut lost = report.lost;
    lost.extend(
        report.dropped.iter().map(|line| format!("a step of the unfinished operation, so that nothing runs: {line}")),
    );
    let (mut sure, mut unsure): (Vec<_>, _) = (account.files.into_iter().map(kept).collect(), Vec::new());
    if doubt.is_some() {
        let doubted =
            |file: RewoundFile| RewoundFile { reason: format!("{}, but at another moment", file.reason), ..file };
        unsure.extend(sure.drain(..).map(doubted));
    }
    let state = RewoundState {
        original: moment.root.clone(),
        branch: report.branch,
        commit: report.commit,
        stashes: report.stashes,
        sure,
        unsure,
        missing,
        doubts: Vec::from_iter(doubt.map(str::to_owned)),
    };
    Ok((state, lost))
}
