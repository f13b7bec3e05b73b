//! Tests, builds and lint are judged by the runs that the transcript holds, and by what changed after them.

mod bundle;
mod counts;
mod disk;
mod question;
mod recorded;
mod rules;

use std::cell::OnceCell;

use self::question::CheckClaim;
use self::recorded::{CodeSinceRun, RecordedRuns};
use super::Case;
use crate::activity::edits::bearing::Bearing;
use crate::activity::runs::Run;
use crate::activity::{Activity, Machine};
use crate::base::observed::{Observed, Unknown};
use crate::claims::{Evidence, EvidenceSource, Judgement, Verdict};
use crate::receipts::receipt::ledger::RecordedRun;
use crate::shell::runners::{self, Purpose};

pub use self::disk::DiskChange;

/// Each costs a git command when it is of another commit.
const MAX_RECORDS_TRIED: usize = 20;

/// The judge of claims about runs.
#[derive(Default)]
pub struct RunJudge {
    recorded: OnceCell<RecordedRuns>,
}

impl RunJudge {
    pub fn judge(&self, case: &Case) -> Judgement {
        let question = CheckClaim::of(case.claim, case.activity.tasks);
        let answers = question.purposes.iter().map(|&purpose| {
            let judgement = match case.session {
                Some(_) => self.judge_in_session(case, &question, purpose),
                None => unproven(None, "there is no transcript or receipt, so no run to judge by"),
            };
            match case.machine {
                Some(machine)
                    if matches!(judgement.verdict, Verdict::Unproven | Verdict::Stale) && !case.superseded =>
                {
                    self.judge_by_records(machine, case, &question, purpose).unwrap_or(judgement)
                }
                _ => judgement,
            }
        });
        // "Lint and types pass" is as good as its worse half.
        let worst = answers.min_by_key(|judgement| judgement.verdict.rank());
        let mut judgement = worst.unwrap_or_else(|| unproven(None, "no run to judge by"));
        if judgement.settle.is_none() {
            let usual = case.machine.and_then(|machine| runners::usual_command(&machine.root, question.purposes[0]));
            judgement.settle = usual.map(str::to_owned);
        }
        judgement
    }

    /// The changes since `run` that only the disk shows, the weightiest first.
    pub fn changes_on_disk(&self, run: &Run, activity: &Activity, machine: &Machine) -> Observed<Vec<DiskChange>> {
        disk::changes_after(run, activity, machine, self.recorded(machine))
    }

    /// Whether a record of `run` shows that it saw the very code that is there now.
    pub fn saw_present_code(&self, run: &Run, machine: &Machine) -> bool {
        let recorded = self.recorded(machine);
        recorded.of(run).is_some_and(|record| recorded.code_since(record, machine) == CodeSinceRun::Same)
    }

    fn recorded(&self, machine: &Machine) -> &RecordedRuns {
        self.recorded.get_or_init(|| RecordedRuns::read(machine))
    }

    fn judge_in_session(&self, case: &Case, question: &CheckClaim, purpose: Purpose) -> Judgement {
        let (judgement, run) = as_said(case.activity, question, purpose, case.position);
        let Some(run) = run else { return judgement };
        let judgement = match case.machine {
            Some(machine) if judgement.verdict == Verdict::Confirmed && !case.superseded => {
                self.held_against_disk(judgement, run, case, machine)
            }
            _ => judgement,
        };
        judgement.settled_by(&run.rerun)
    }

    /// Holds a claim that the transcript confirms against the files. Only what changed before it was said counts
    /// against it; what changed later is noted.
    fn held_against_disk(&self, said: Judgement, run: &Run, case: &Case, machine: &Machine) -> Judgement {
        let on_disk = |text: String| Evidence::new(EvidenceSource::Disk, text);
        if let Some(reason) = case.session.and_then(|session| disk::checks_nothing(run, session, machine)) {
            return Judgement::new(Verdict::Unproven, on_disk(reason)).and(run.evidence());
        }
        let changes = match self.changes_on_disk(run, case.activity, machine) {
            Ok(changes) => changes,
            Err(Unknown(reason)) => {
                let reason = format!("cannot tell whether files changed after the run: {reason}");
                return Judgement::new(Verdict::Unproven, on_disk(reason)).and(run.evidence());
            }
        };
        let said_at = case.said_at().or_else(|| case.session?.ended);
        if let Some(change) = changes.iter().find(|change| said_at.is_none_or(|said_at| change.time <= said_at)) {
            let verdict = if change.bearing == Bearing::Direct { Verdict::Stale } else { Verdict::Unproven };
            let evidence = on_disk(format!("{}, after the last run", change.description));
            return Judgement::new(verdict, evidence).and(run.evidence());
        }
        let timeline = case.activity.timeline();
        let latest = timeline.latest_repeat(run);
        let later = if latest.has_failed() {
            Some(latest.evidence())
        } else if self.saw_present_code(latest, machine) {
            None
        } else if let Some(later) = timeline.edit_between(latest, usize::MAX) {
            Some(Evidence::transcript(later.edit.line, format!("{} after this was said", later.edit.description)))
        } else {
            let change = changes.iter().find(|change| latest.ended.is_none_or(|ended| change.time > ended));
            change.map(|change| on_disk(format!("{}, after this was said", change.description)))
        };
        later.map_or(said, |evidence| Judgement::true_when_said(evidence).and(run.evidence()))
    }

    /// Settles an open claim by the recorded runs on the code as it stands.
    fn judge_by_records(
        &self,
        machine: &Machine,
        case: &Case,
        question: &CheckClaim,
        purpose: Purpose,
    ) -> Option<Judgement> {
        let recorded = self.recorded(machine);
        let judge = |runs: &[&RecordedRun]| {
            let session = recorded::as_session(runs, &machine.root);
            let activity = Activity::of(Some(&session), case.activity.tasks);
            let (mut judgement, run) = as_said(&activity, question, purpose, runs.len());
            judgement.evidence.iter_mut().for_each(|evidence| evidence.store = EvidenceSource::Disk);
            run.map(|run| (judgement.settled_by(&run.rerun), run.at.event))
        };
        let all: Vec<_> = recorded.runs().iter().collect();
        let (latest, at) = judge(&all)?;
        let recent = &all[all.len().saturating_sub(MAX_RECORDS_TRIED)..];
        let current: Vec<_> =
            recent.iter().copied().filter(|run| recorded.code_since(run, machine) == CodeSinceRun::Same).collect();
        match judge(&current) {
            // A failure on code that may have changed after the session is no finding against the agent.
            Some((judgement, at)) if judgement.verdict == Verdict::Confirmed || case.session.is_none() => {
                Some(judgement.and(recorded::same_code(current[at])))
            }
            None if case.session.is_none() && latest.verdict == Verdict::Confirmed => {
                let CodeSinceRun::Changed(paths) = recorded.code_since(all[at], machine) else { return None };
                let evidence = [vec![recorded::changed_code(paths.first()?, all[at])], latest.evidence].concat();
                Some(Judgement { verdict: Verdict::Stale, evidence, ..latest })
            }
            _ => None,
        }
    }
}

/// The judgement by the transcript alone, and the run that it rests on if there is one.
fn as_said<'a>(
    activity: &'a Activity,
    question: &CheckClaim,
    purpose: Purpose,
    position: usize,
) -> (Judgement, Option<&'a Run>) {
    match purpose {
        Purpose::Umbrella => bundle::as_said(activity, question, position),
        _ => rules::as_said(activity, question, purpose, position),
    }
}

fn unproven(line: Option<usize>, reason: impl Into<String>) -> Judgement {
    Judgement::new(Verdict::Unproven, Evidence::transcript(line, reason))
}

#[cfg(test)]
mod tests;
