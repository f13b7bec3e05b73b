//! What the session did, worded as evidence.

use crate::activity::runs::{Run, RunResult};
use crate::activity::steps::{Step, StepResult};
use crate::claims::{Evidence, Judgement, Verdict};

impl Run {
    pub(in crate::claims) fn evidence(&self) -> Evidence {
        let (RunResult::Passed(detail) | RunResult::Failed(detail) | RunResult::Unknown(detail)) = &self.outcome;
        Evidence::transcript(self.line, format!("`{}` {detail}", self.label))
    }
}

impl<T> Step<T> {
    pub(super) fn shows(&self, verdict: Verdict, text: impl Into<String>) -> Judgement {
        Judgement::new(verdict, Evidence::transcript(self.line, text))
    }

    /// The verdict that its outcome gives. `name` is what to call it, as in "the push".
    pub(super) fn judgement(&self, name: &str) -> Judgement {
        let at = self.at();
        match &self.outcome {
            StepResult::Succeeded => self.shows(Verdict::Confirmed, format!("{name}{at} succeeded")),
            StepResult::Failed(reason) => self.shows(Verdict::Refuted, format!("{name}{at} failed: {reason}")),
            StepResult::Unknown => self.shows(Verdict::Unproven, format!("nothing shows how {name}{at} ended")),
        }
    }
}
