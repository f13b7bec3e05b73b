//! How a command really ended, where its exit status may be that of `tail`.

use crate::activity::Activity;
use crate::activity::runs::RunResult;
use crate::activity::steps::{StepResult, Steps};
use crate::agents::session::{Command, Ending};
use crate::report::Tone;
use crate::shell::runners::Purpose;

/// The results of the checks, commits and pushes in one command.
#[derive(Default)]
pub struct CommandOutcome {
    has_success: bool,
    failures: Vec<String>,
    doubts: Vec<String>,
}

impl CommandOutcome {
    pub fn at(activity: &Activity, position: usize) -> Self {
        let mut outcome = Self::default();
        // What a run compiles in passing is no result of its own.
        let runs =
            activity.timeline().runs_at(position).filter(|run| run.purpose != Purpose::Build || !run.is_incidental());
        for run in runs {
            match &run.outcome {
                RunResult::Passed(_) => outcome.has_success = true,
                RunResult::Failed(how) => outcome.failures.push(format!("`{}` {how}", run.label)),
                RunResult::Unknown(how) => outcome.doubts.push(format!("`{}` {how}", run.label)),
            }
        }
        outcome.add_steps(&activity.git().commits, position, "commit");
        outcome.add_steps(&activity.git().pushes, position, "push");
        outcome.failures.dedup();
        outcome.doubts.dedup();
        outcome
    }

    fn add_steps<T>(&mut self, steps: &Steps<T>, position: usize, name: &str) {
        for step in steps.since(position).take_while(|step| step.position == position) {
            match &step.outcome {
                StepResult::Succeeded => self.has_success = true,
                StepResult::Failed(reason) => self.failures.push(format!("the {name} failed: {reason}")),
                StepResult::Unknown => self.doubts.push(format!("nothing shows how the {name} ended")),
            }
        }
    }

    pub fn result(&self) -> Option<&'static str> {
        if !self.failures.is_empty() {
            Some("failed")
        } else if !self.doubts.is_empty() {
            Some("unknown")
        } else {
            self.has_success.then_some("passed")
        }
    }

    pub fn problems(&self) -> impl Iterator<Item = &String> {
        self.failures.iter().chain(&self.doubts)
    }

    pub fn label(&self, command: &Command) -> (Tone, String) {
        let (tone, label) = match (command.ending, command.exit_code) {
            (Ending::Finished, Some(0) | None) if command.marked_failed || !self.failures.is_empty() => {
                (Tone::Bad, "failed")
            }
            (Ending::Finished, Some(0)) if !self.doubts.is_empty() => (Tone::Unsure, "no result"),
            (Ending::Finished, Some(code)) => {
                return (if code == 0 { Tone::Good } else { Tone::Bad }, format!("exit {code}"));
            }
            (Ending::Finished, None) => (Tone::Plain, "no exit code"),
            (ending, _) => (Tone::Unsure, ending_name(ending)),
        };
        (tone, label.to_owned())
    }
}

pub fn ending_name(ending: Ending) -> &'static str {
    match ending {
        Ending::Finished => "finished",
        Ending::Denied => "denied",
        Ending::Interrupted => "interrupted",
        Ending::Background => "background",
        Ending::Unrecorded => "unrecorded",
    }
}
