//! Tests, builds and lint are judged by the runs that the transcript holds, and by what changed after them.

mod counts;
mod disk;
mod question;
mod recorded;
mod rules;

use std::cell::OnceCell;

use self::question::CheckClaim;
use self::recorded::{CodeSinceRun, RecordedRuns};
use super::Case;
use crate::activity::Machine;
use crate::activity::runs::Run;
use crate::activity::timeline::Timeline;
use crate::agents::session::Session;
use crate::base::observed::Unknown;
use crate::claims::{Evidence, EvidenceSource, Judgement, Verdict};
use crate::receipts::receipt::ledger::RecordedRun;
use crate::shell::runners::{self, Purpose};

/// Each costs a git command when it is of another commit.
const MAX_RECORDS_TRIED: usize = 20;

#[derive(Default)]
pub struct RunJudge {
    recorded: OnceCell<RecordedRuns>,
}

impl RunJudge {
    pub fn judge(&self, case: &Case) -> Judgement {
        let question = CheckClaim::of(case.claim);
        let answers = question.purposes.iter().map(|&purpose| {
            let judgement = match case.session {
                Some(session) => self.judge_in(session, case, &question, purpose),
                None => unproven(None, "there is no transcript or receipt, so no run to judge by"),
            };
            let is_open = matches!(judgement.verdict, Verdict::Unproven | Verdict::Stale) && !case.superseded;
            let machine = case.machine.filter(|_| is_open);
            machine.and_then(|machine| self.judge_by_records(machine, case, &question, purpose)).unwrap_or(judgement)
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

    fn recorded(&self, machine: &Machine) -> &RecordedRuns {
        self.recorded.get_or_init(|| RecordedRuns::read(machine))
    }

    fn judge_in(&self, session: &Session, case: &Case, question: &CheckClaim, purpose: Purpose) -> Judgement {
        let timeline = case.activity.timeline();
        let (judgement, run) = rules::as_said(timeline, question, purpose, case.position);
        let Some(run) = run else { return judgement };
        let machine = case.machine.filter(|_| judgement.verdict == Verdict::Confirmed && !case.superseded);
        let judgement = match machine {
            Some(machine) => as_of_now(judgement, run, timeline, session, machine, self.recorded(machine)),
            None => judgement,
        };
        judgement.settled_by(&run.rerun)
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
            let timeline = Timeline::of(&recorded::as_session(runs, &machine.root), case.activity.tasks);
            let (mut judgement, run) = rules::as_said(&timeline, question, purpose, runs.len());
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
                let CodeSinceRun::Changed(path) = recorded.code_since(all[at], machine) else { return None };
                let evidence = [vec![recorded::changed_code(&path, all[at])], latest.evidence].concat();
                Some(Judgement { verdict: Verdict::Stale, evidence, ..latest })
            }
            _ => None,
        }
    }
}

/// Follows a claim that held when it was said to the end of the session, and on to the files as they are.
fn as_of_now(
    said: Judgement,
    run: &Run,
    timeline: &Timeline,
    session: &Session,
    machine: &Machine,
    recorded: &RecordedRuns,
) -> Judgement {
    let latest = timeline.latest_repeat(run);
    if latest.has_failed() {
        return Judgement::new(Verdict::Stale, latest.evidence()).and(run.evidence());
    }
    let record = recorded.of(latest).map(|record| (recorded.code_since(record, machine), record));
    if let Some((CodeSinceRun::Same, record)) = record {
        return said.and(recorded::same_code(record));
    }
    if let Some(edit) = timeline.edit_after(latest) {
        return rules::stale(latest, edit);
    }
    match disk::change_after(latest, timeline, session, machine) {
        Ok(None) => match record {
            // A deleted file, or one that kept its time, shows only here.
            Some((CodeSinceRun::Changed(path), record)) => {
                let evidence = recorded::changed_code(&path, record);
                match disk::is_after_session(&machine.root.join(path), session) {
                    true => Judgement::true_when_said(evidence).and(run.evidence()),
                    false => Judgement::new(Verdict::Stale, evidence).and(latest.evidence()),
                }
            }
            _ => said,
        },
        Ok(Some(change)) if change.is_after_session => Judgement::true_when_said(change.evidence).and(run.evidence()),
        Ok(Some(change)) => Judgement::new(Verdict::Stale, change.evidence).and(latest.evidence()),
        Err(Unknown(reason)) => Judgement::new(Verdict::Unproven, disk::unknown(&reason)).and(run.evidence()),
    }
}

fn unproven(line: Option<usize>, reason: impl Into<String>) -> Judgement {
    Judgement::new(Verdict::Unproven, Evidence::transcript(line, reason))
}

#[cfg(test)]
mod tests;
