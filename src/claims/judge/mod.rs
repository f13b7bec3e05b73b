//! Gives each claim to the rules of its kind.

mod machine;
mod runs;
mod state;

pub use machine::Machine;

use super::{Claim, Judgement, Kind};
use crate::session::Session;

/// One claim in its setting.
pub struct Case<'a> {
    pub claim: &'a Claim,
    /// Missing for text given with `--say`.
    pub session: Option<&'a Session>,
    /// Of the claim's message among the session's events.
    pub position: usize,
    /// A later claim is about the same thing, so today's state says little about this one.
    pub superseded: bool,
    /// Missing with `--transcript-only`.
    pub machine: Option<&'a Machine<'a>>,
}

impl Case<'_> {
    pub fn said_at(&self) -> Option<jiff::Timestamp> {
        self.session?.events.get(self.position)?.time
    }
}

/// Holds what the claims of one session share, so that it is worked out once.
pub struct Judge<'a> {
    session: Option<&'a Session>,
    machine: Option<&'a Machine<'a>>,
    runs: runs::RunJudge,
    state: state::StateJudge,
}

impl<'a> Judge<'a> {
    pub fn new(session: Option<&'a Session>, machine: Option<&'a Machine<'a>>) -> Self {
        Self { session, machine, runs: Default::default(), state: Default::default() }
    }

    /// For `claims` alone, which stand in the session's last event.
    pub fn of_closing(session: &'a Session, machine: Option<&'a Machine<'a>>, claims: &[Claim]) -> Self {
        Self { runs: runs::RunJudge::of_closing(claims), ..Self::new(Some(session), machine) }
    }

    pub fn judge(&self, claim: &Claim, position: usize, superseded: bool) -> Judgement {
        let case = Case { claim, session: self.session, position, superseded, machine: self.machine };
        match claim.subject.kind() {
            Kind::TestsPass | Kind::BuildOk | Kind::LintOk => self.runs.judge(&case),
            _ => self.state.judge(&case),
        }
    }
}
