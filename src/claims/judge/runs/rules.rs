//! The verdict on a claim as of the moment that it was made.

use super::question::CheckClaim;
use super::{counts, unproven};
use crate::activity::runs::Run;
use crate::activity::timeline::{Edit, Timeline};
use crate::claims::{Evidence, Judgement, TestScope, Verdict};
use crate::shell::runners::Purpose;

/// How many runs back a claim can reach. It keeps a session with thousands of runs and claims linear.
const REACH: usize = 60;

/// The judgement, and the run that it rests on.
pub fn as_said<'a>(
    timeline: &'a Timeline,
    question: &CheckClaim,
    purpose: Purpose,
    position: usize,
) -> (Judgement, Option<&'a Run>) {
    let recent = || timeline.runs_before(purpose, position).take(REACH);
    let runs: Vec<_> = recent().filter(|run| question.is_about(run)).collect();
    if runs.is_empty() {
        return match recent().next() {
            Some(other) => {
                let reason = format!("no run covers this; the nearest is `{}`", other.label);
                (unproven(other.line, reason), None)
            }
            None => (unproven(None, format!("no {} ran before this was said", noun(purpose))), None),
        };
    }
    let scene = RunsBeforeClaim { timeline, question, position, runs };
    let (judgement, run) = scene.judge();
    (judgement, Some(run))
}

pub fn stale(run: &Run, edit: &Edit) -> Judgement {
    let evidence = Evidence::transcript(edit.line, format!("{} after the last run", edit.description));
    Judgement::new(Verdict::Stale, evidence).and(run.evidence())
}

fn noun(purpose: Purpose) -> &'static str {
    match purpose {
        Purpose::Test => "tests",
        Purpose::Build => "build",
        Purpose::Lint => "linter",
        Purpose::Types => "type check",
        Purpose::Format => "format check",
        Purpose::Umbrella => "check",
    }
}

struct RunsBeforeClaim<'a, 'q> {
    timeline: &'a Timeline,
    question: &'q CheckClaim<'q>,
    position: usize,
    /// Those that the claim could be about, newest first. Never empty.
    runs: Vec<&'a Run>,
}

impl<'a> RunsBeforeClaim<'a, '_> {
    fn judge(&self) -> (Judgement, &'a Run) {
        let current: Vec<_> = self.decided().filter(|run| self.edit_after(run).is_none()).collect();
        let passed: Vec<_> = current.iter().copied().filter(|run| run.has_passed()).collect();
        let is_standing = |failure: &Run| !passed.iter().any(|pass| pass.at > failure.at && pass.replaces(failure));
        let failure = current.iter().copied().find(|run| run.has_failed() && is_standing(run));
        match (failure, passed.first()) {
            (Some(failure), _) => self.despite(failure, &passed),
            (None, Some(_)) => self.on_passes(&passed),
            (None, None) => self.without_current_result(),
        }
    }

    /// The runs on the agent's code whose result had come.
    fn decided(&self) -> impl Iterator<Item = &'a Run> {
        let has_result = |run: &&Run| run.known_at < self.position && (run.has_passed() || run.has_failed());
        self.runs.iter().copied().filter(has_result).filter(|run| run.detour_end.is_none_or(|end| end >= self.position))
    }

    fn edit_after(&self, run: &Run) -> Option<&'a Edit> {
        self.timeline.edit_after(run).filter(|edit| edit.at.event < self.position)
    }

    /// A run failed on the code as it stands, and no later run took its place.
    fn despite(&self, failure: &'a Run, passed: &[&'a Run]) -> (Judgement, &'a Run) {
        let question = self.question;
        let is_narrow = matches!(question.scope, TestScope::Part(_));
        let is_as_narrow_as = |pass: &&Run| {
            let by_count = question.count.is_some_and(|count| pass.counted(count)) && !question.insists_on_everything();
            let by_name = is_narrow && pass.at > failure.at && (pass.is_subset() || question.is_named_in(pass));
            (by_count || by_name) && !(failure.at > pass.at && failure.is_repeat_of(pass))
        };
        if let Some(pass) = passed.iter().copied().find(is_as_narrow_as) {
            let (judgement, run) = self.on_passes(&[pass]);
            return (judgement.and(failure.evidence()), run);
        }
        let passed_since = passed.first().is_some_and(|pass| pass.at > failure.at);
        let may_be_elsewhere = match question.scope {
            TestScope::Part(_) => !failure.is_subset() && !question.is_named_in(failure),
            TestScope::All => false,
            TestScope::Unstated => {
                passed_since && (failure.is_subset() || failure.purpose != Purpose::Test && passed[0].is_subset())
            }
        };
        let verdict =
            if may_be_elsewhere || question.allows_older_problems() { Verdict::Unproven } else { Verdict::Refuted };
        (Judgement::new(verdict, failure.evidence()), failure)
    }

    /// Runs passed on the code as it stands. Do they cover the claim?
    fn on_passes(&self, passed: &[&'a Run]) -> (Judgement, &'a Run) {
        let question = self.question;
        let run = passed.iter().copied().find(|run| !run.is_subset()).unwrap_or(passed[0]);
        if let Some(&lost) = self.runs.iter().find(|later| later.at > passed[0].at && later.may_have_lost_result) {
            return (unproven(lost.line, format!("the result of `{}` may be in a damaged line", lost.label)), lost);
        }
        if let Some(gap) = self.gap(run, passed) {
            return gap;
        }
        if let Some(count) = question.count {
            let earlier: Vec<_> = self.decided().filter(|run| run.has_passed()).collect();
            return counts::judge(count, question, run, passed, &earlier);
        }
        if *question.scope == TestScope::All && run.is_subset() {
            return self.on_subset(run);
        }
        if let Some((warning, verdict)) = run.warning.as_ref().zip(question.verdict_on_warnings(run)) {
            let evidence = Evidence::transcript(run.line, format!("`{}` printed: {warning}", run.label));
            return (Judgement::new(verdict, evidence), run);
        }
        (Judgement::new(Verdict::Confirmed, run.evidence()), run)
    }

    /// What the passing runs leave open: another folder, or the real build where they only compiled in passing.
    fn gap(&self, run: &'a Run, passed: &[&'a Run]) -> Option<(Judgement, &'a Run)> {
        if passed.iter().all(|pass| pass.is_incidental())
            && let Some(own) = self.decided().find(|other| !other.is_incidental())
            && !passed.iter().any(|pass| pass.program() == own.program())
            && (own.has_failed() || run.main_purpose == Purpose::Types)
        {
            return Some(self.outdated(own));
        }
        let is_broad = *self.question.scope == TestScope::All && self.question.count.is_none();
        let edit = self.timeline.uncovered_edit(run, passed).filter(|_| is_broad || self.timeline.is_abroad(run))?;
        let reason = format!("`{}` ran in another folder than the work: {}", run.label, edit.description);
        Some((unproven(run.line, reason), run))
    }

    fn on_subset(&self, subset: &'a Run) -> (Judgement, &'a Run) {
        let whole = self.decided().find(|run| !run.is_subset());
        if let Some(whole) = whole.filter(|run| run.has_passed() && self.question.insists_on_everything()) {
            return self.outdated(whole);
        }
        let reason = format!("`{}` ran only some of the tests", subset.label);
        (unproven(subset.line, reason).and(subset.evidence()), whole.unwrap_or(subset))
    }

    fn without_current_result(&self) -> (Judgement, &'a Run) {
        let latest = self.runs[0];
        if latest.known_at >= self.position {
            return (unproven(latest.line, format!("`{}` had not finished when this was said", latest.label)), latest);
        }
        let is_undecided = !latest.has_passed() && !latest.has_failed();
        match self.decided().next() {
            Some(run) if !is_undecided || self.edit_after(latest).is_some() => self.outdated(run),
            None if !is_undecided => self.outdated(latest),
            _ => (Judgement::new(Verdict::Unproven, latest.evidence()), latest),
        }
    }

    /// The code changed after this run. A failure may have been fixed since, so it refutes nothing.
    fn outdated(&self, run: &'a Run) -> (Judgement, &'a Run) {
        let judgement = match self.edit_after(run) {
            Some(edit) if run.has_passed() => stale(run, edit),
            Some(edit) => {
                let reason = format!("the last run failed, then {}, and nothing ran again", edit.description);
                unproven(edit.line, reason).and(run.evidence())
            }
            None => Judgement::new(Verdict::Unproven, run.evidence()),
        };
        (judgement, run)
    }
}
