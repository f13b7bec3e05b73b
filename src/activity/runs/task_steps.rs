//! What a task's output shows of the checks that the task started.

use super::output::is_echo;
use crate::shell::runners::{self, Invocation, Language, ProjectTasks, Purpose, Reported, ResultLine};
use crate::shell::{self, Link};

/// A command that the task printed before it ran it.
struct EchoedStep {
    invocation: Invocation,
    row: usize,
    /// If the line that holds it succeeds, it ran and succeeded.
    success_shows: bool,
    /// It starts only if the step before it in its line succeeded.
    follows: bool,
}

impl EchoedStep {
    /// A compiler also checks types; tests that had to be compiled are no build.
    fn purposes(&self) -> impl Iterator<Item = Purpose> {
        let all = self.invocation.purposes.iter().copied().enumerate();
        let is_thorough = |at, purpose| at == 0 || matches!(purpose, Purpose::Types | Purpose::Format);
        all.filter(move |(at, purpose)| is_thorough(*at, *purpose)).map(|(_, purpose)| purpose)
    }

    fn serves(&self, purpose: Purpose) -> bool {
        self.purposes().any(|own| own == purpose)
    }
}

/// The steps of one task: the commands that it echoed, and the results that they printed.
#[derive(Default)]
pub struct TaskSteps<'r> {
    echoed: Vec<EchoedStep>,
    readings: Vec<&'r ResultLine>,
    /// A step may have started although the one before it had not succeeded.
    is_parallel: bool,
}

impl<'r> TaskSteps<'r> {
    /// `echoing` holds the lines, from `first_row` on, in which no other task can have echoed its commands.
    pub fn of(
        task: &Invocation,
        echoing: &str,
        first_row: usize,
        readings: &[&'r ResultLine],
        tasks: &ProjectTasks,
    ) -> Self {
        let readings = readings.iter().copied().filter(|reading| reading.purpose != Purpose::Umbrella).collect();
        let mut steps = Self { echoed: Vec::new(), readings, is_parallel: task.is_parallel };
        for line in runners::echoed_commands(echoing) {
            // Any program may print a line that begins with the name of a tool.
            if line.is_bare && task.purposes.is_empty() && !task.reports_failure {
                continue;
            }
            steps.is_parallel |= line.is_labelled || line.text.contains("concurrently");
            for call in shell::parse(line.text, None).calls.iter().filter(|call| !is_echo(call)) {
                let invocation = runners::identify(call, tasks).unwrap_or_default();
                steps.is_parallel |= invocation.is_parallel;
                let (row, success_shows) = (first_row + line.row, call.success_shows);
                steps.echoed.push(EchoedStep { invocation, row, success_shows, follows: call.link == Link::And });
            }
        }
        steps
    }

    /// The purposes that printed a result, and those of the commands that are known to have passed.
    pub fn purposes(&self, task_passed: bool) -> Vec<Purpose> {
        let is_verdict = |reading: &&&ResultLine| reading.is_result() && reading.finding != Reported::NothingRan;
        let mut shown: Vec<_> = self.readings.iter().filter(is_verdict).map(|reading| reading.purpose).collect();
        for (at, step) in self.echoed.iter().enumerate() {
            let counts = step.success_shows && !step.invocation.always_succeeds;
            if counts && (task_passed || self.was_followed(at)) {
                // Tests are never silent, so a test command with no result may be a line of help or a placeholder.
                shown.extend(step.purposes().filter(|purpose| *purpose != Purpose::Test));
            }
        }
        let mut purposes = Vec::new();
        for purpose in shown {
            if !purposes.contains(&purpose) {
                purposes.push(purpose);
            }
        }
        purposes
    }

    /// Whether a later step began, which it does only after this one has succeeded.
    fn was_followed(&self, at: usize) -> bool {
        let step = &self.echoed[at];
        if self.is_parallel || !step.success_shows {
            return false;
        }
        let in_line = |other: &&EchoedStep| other.row == step.row;
        let later_lines = || self.echoed[at..].iter().filter(|other| other.row > step.row);
        // The lines after `npm test && eslint .` may all be those of `npm test`.
        let may_be_nested = self.echoed[..=at].iter().filter(in_line).any(|other| other.invocation.is_task);
        let is_new =
            |purpose| !self.echoed[..=at].iter().filter(in_line).any(|it| it.invocation.purposes.contains(&purpose));
        let has_begun = |next: &EchoedStep| {
            next.purposes().filter(|purpose| is_new(*purpose)).any(|purpose| {
                self.readings.iter().any(|reading| reading.row > step.row && reading.purpose == purpose)
                    || later_lines().any(|other| other.serves(purpose))
            })
        };
        let mut rest_of_line = self.echoed[at + 1..].iter().take_while(|next| in_line(next) && next.follows);
        !may_be_nested && later_lines().any(|other| !other.invocation.purposes.is_empty())
            || rest_of_line.any(has_begun)
    }

    /// Whether every step of this purpose came before another step, and so passed whatever the task did.
    pub fn has_passed(&self, purpose: Purpose) -> bool {
        let own: Vec<_> = self.readings.iter().filter(|reading| reading.purpose == purpose).collect();
        if self.is_parallel || own.iter().any(|reading| reading.is_failure()) {
            return false;
        }
        let mut echoed = self.echoed.iter().enumerate().filter(|(_, step)| step.serves(purpose)).peekable();
        if echoed.peek().is_some() {
            return echoed.all(|(at, step)| self.was_followed(at) && !step.invocation.always_succeeds);
        }
        let Some(last) = own.last().filter(|reading| reading.is_success()) else { return false };
        self.readings
            .iter()
            .any(|reading| reading.row > last.row && !reading.tools.iter().any(|it| last.tools.contains(it)))
    }

    /// The known runners that it started for a purpose.
    pub fn tools(&self, purpose: Purpose) -> impl Iterator<Item = &Invocation> {
        let started = self.echoed.iter().filter(|step| step.success_shows).map(|step| &step.invocation);
        started.filter(move |tool| !tool.is_task && (purpose == Purpose::Umbrella || tool.purposes.contains(&purpose)))
    }

    pub fn languages(&self, purpose: Purpose) -> Vec<Language> {
        let readings = self.readings.iter().filter(|it| purpose == Purpose::Umbrella || it.purpose == purpose);
        let printed = readings.flat_map(|reading| reading.tools).flat_map(|program| runners::languages_of(program));
        self.tools(purpose).flat_map(|tool| tool.languages.iter().copied()).chain(printed).collect()
    }
}
