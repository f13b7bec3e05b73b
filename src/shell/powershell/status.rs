//! PowerShell's two exit statuses: `$?` for the last statement, and `$LASTEXITCODE` for the last program.

use crate::shell::ExitRule;
use crate::shell::status::ExitStatusMeaning;

/// What each status says at one point of a script.
#[derive(Clone)]
pub struct Statuses {
    pub statement: ExitStatusMeaning,
    pub program: ExitStatusMeaning,
    /// `None` where that depends on the path taken.
    pub has_run_program: Option<bool>,
}

/// The way in which a script is left before its end.
#[derive(Clone)]
pub enum Departure {
    /// `throw`, or `exit 1`.
    Failing,
    /// `exit $LASTEXITCODE`, `exit 0` or `return`.
    With(ExitStatusMeaning),
}

/// The state at the end of one path through a statement.
pub struct PathEnd {
    pub statuses: Statuses,
    pub departure: Option<Departure>,
}

impl Default for Statuses {
    fn default() -> Self {
        let (statement, program) = (ExitStatusMeaning::default(), ExitStatusMeaning::unknown());
        Self { statement, program, has_run_program: Some(false) }
    }
}

impl Statuses {
    /// What the client's exit status says if the script ends here.
    pub fn reported(&self, rule: ExitRule) -> ExitStatusMeaning {
        match (rule, self.has_run_program) {
            (ExitRule::LastStatement, _) | (_, Some(false)) => self.statement.clone(),
            (ExitRule::LastProgram, Some(true)) => self.program.clone(),
            _ => self.statement.or(&self.program),
        }
    }

    /// After one of two paths.
    pub fn or(&self, other: &Self) -> Self {
        let program = match (self.has_run_program, other.has_run_program) {
            (Some(false), _) => other.program.clone().conditional(),
            (_, Some(false)) => self.program.clone().conditional(),
            _ => self.program.or(&other.program),
        };
        let has_run_program = self.has_run_program.filter(|_| self.has_run_program == other.has_run_program);
        Self { statement: self.statement.or(&other.statement), program, has_run_program }
    }

    /// After a step that is taken only if `tested` is 0. `self` is the state where it is not, and `taken` where it is.
    /// A status that would have kept the failure speaks for both, as after `&&`.
    pub fn or_on_success(&self, tested: &ExitStatusMeaning, taken: &Self) -> Self {
        let mut merged = self.or(taken);
        if self.statement.shows_failure_of(tested) {
            merged.statement = tested.and(&taken.statement);
        }
        if self.program.shows_failure_of(tested) {
            (merged.program, merged.has_run_program) = (tested.and(&taken.program), taken.has_run_program);
        }
        merged
    }
}

impl Departure {
    /// Whether the script fails by it, on a path that is taken because `tested` is not 0.
    pub fn fails_after(&self, tested: &ExitStatusMeaning) -> bool {
        match self {
            Self::Failing => true,
            Self::With(status) => status.shows_failure_of(tested),
        }
    }
}
