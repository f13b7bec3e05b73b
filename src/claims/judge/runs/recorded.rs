//! Runs that `afterrun run` or a hook recorded with their content. They go stale by content, not by the clock.

use std::cell::OnceCell;
use std::path::Path;

use jiff::SignedDuration;

use crate::activity::Machine;
use crate::activity::edits::relevance;
use crate::activity::runs::Run;
use crate::agents;
use crate::agents::session::{Action, Actor, AgentName, Command, Ending, Event, Session};
use crate::base::state;
use crate::base::text::{clock, excerpt};
use crate::claims::{Evidence, EvidenceSource};
use crate::receipts::receipt::format::GitState;
use crate::receipts::receipt::ledger::{RecordedRun, RunLedger};
use crate::receipts::receipt::{changed_files, content_now};

/// A hook records a run just before or after the client stores its result.
const SLACK: SignedDuration = SignedDuration::from_secs(3);

/// The recorded runs of the repository that we stand in, oldest first.
pub struct RecordedRuns {
    runs: Vec<RecordedRun>,
    now: OnceCell<Option<GitState>>,
}

/// The state of the code, compared with what a run saw.
#[derive(PartialEq, Eq)]
pub enum CodeSinceRun {
    Same,
    /// With the files that differ.
    Changed(Vec<String>),
    Unknown,
}

impl RecordedRuns {
    /// A ledger that cannot be read only takes this evidence away.
    pub fn read(machine: &Machine) -> Self {
        let ledger: RunLedger = state::load(machine.host).unwrap_or_default();
        Self { runs: ledger.runs_in(&machine.root), now: OnceCell::new() }
    }

    pub fn runs(&self) -> &[RecordedRun] {
        &self.runs
    }

    /// The record of a run that a transcript shows.
    pub fn of(&self, run: &Run) -> Option<&RecordedRun> {
        let (began, ended) = run.began.zip(run.ended)?;
        self.runs.iter().rfind(|recorded| {
            recorded.ended >= began
                && recorded.ended.duration_since(ended) <= SLACK
                // One that `afterrun run` began afterwards is somebody else's.
                && (recorded.receipt.is_none() || recorded.began <= ended)
                && recorded.command.contains(run.program())
        })
    }

    pub fn code_since(&self, run: &RecordedRun, machine: &Machine) -> CodeSinceRun {
        let now = self.now.get_or_init(|| content_now(machine.repository?).ok());
        let Some(now) = now.as_ref().filter(|now| run.lists_files || now.content_id == run.content.content_id) else {
            return CodeSinceRun::Unknown;
        };
        let changed = changed_files([&run.content, now], machine.repository);
        let is_left_by_a_run = |path: &str| now.untracked.contains_key(path) && relevance::is_data(Path::new(path));
        let is_code = |path: &&String| {
            relevance::is_code(path.as_ref())
                && !is_left_by_a_run(path)
                && !agents::is_history_in_project(path.as_ref())
        };
        let paths: Vec<_> = changed.files.keys().filter(is_code).cloned().collect();
        match (paths.is_empty(), changed.is_complete) {
            (false, _) => CodeSinceRun::Changed(paths),
            (true, true) => CodeSinceRun::Same,
            (true, false) => CodeSinceRun::Unknown,
        }
    }
}

pub fn same_code(run: &RecordedRun) -> Evidence {
    let text = format!("the code is what `{}` ran on at {}", excerpt(&run.command, 60), clock(run.began));
    Evidence::new(EvidenceSource::Disk, text)
}

pub fn changed_code(path: &str, run: &RecordedRun) -> Evidence {
    let text = format!("{path} is not what `{}` ran on at {}", excerpt(&run.command, 60), clock(run.began));
    Evidence::new(EvidenceSource::Disk, text)
}

/// The runs as a session that holds nothing else, so that the same rules judge them.
pub fn as_session(runs: &[&RecordedRun], root: &Path) -> Session {
    let mut session = Session::new(AgentName { id: "afterrun", title: "afterrun" }, String::new(), root.to_owned());
    session.cwd = Some(root.to_owned());
    for run in runs {
        let mut command = Command::new(run.command.clone(), Some(run.folder.as_str().into()));
        (command.shell, command.marked_failed) = (run.shell, run.marked_failed);
        (command.output, command.exit_code) = (run.summary.clone(), run.exit_code);
        (command.ending, command.ended) = (Ending::Finished, Some(run.ended));
        session.events.push(Event {
            is_rewound: false,
            actor: Actor::User,
            line: None,
            time: Some(run.began),
            action: Action::Command(command),
        });
    }
    session
}
