//! Compares the number of tests in a claim with the numbers that runs reported.

use super::question::CheckClaim;
use super::rules::Ruling;
use crate::activity::runs::Run;
use crate::claims::{Evidence, Judgement, TestScope, Verdict};

/// `widest` is the best of the `current` passes, those on the code as it stands. `all` holds older passes too.
pub fn judge<'a>(
    claimed: u64,
    question: &CheckClaim,
    widest: &'a Run,
    current: &[&'a Run],
    all: &[&'a Run],
) -> Ruling<'a> {
    let fits = |run: &&Run| run.counted(claimed) && !(run.is_subset() && question.insists_on_everything());
    if let Some(run) = current.iter().copied().find(fits) {
        return (Judgement::new(Verdict::Confirmed, run.evidence()), run);
    }
    // The number may come from an earlier run, which this one repeats without giving a count, or takes in.
    let is_covered = |run: &&Run| fits(run) && widest.replaces(run) && (widest.total().is_none() || run.is_subset());
    if all.iter().any(is_covered) || sums_to(claimed, current) {
        return (Judgement::new(Verdict::Confirmed, widest.evidence()), widest);
    }
    let has_other_suites = all.iter().any(|run| !widest.replaces(run));
    let (verdict, reason) = mismatch(claimed, question, widest, has_other_suites);
    let evidence = Evidence::transcript(widest.line, format!("`{}` {reason}", widest.label));
    (Judgement::new(verdict, evidence), widest)
}

/// Whether the latest few distinct suites add up to the number.
fn sums_to(claimed: u64, runs: &[&Run]) -> bool {
    let distinct = runs.iter().enumerate().filter(|(at, run)| !runs[..*at].iter().any(|later| later.is_repeat_of(run)));
    let sums = distinct.filter_map(|(_, run)| run.total()).scan(0, |sum, tally| {
        *sum += tally.passed;
        Some(*sum)
    });
    sums.skip(1).any(|sum| sum == claimed)
}

fn mismatch(claimed: u64, question: &CheckClaim, run: &Run, has_other_suites: bool) -> (Verdict, String) {
    let is_part = matches!(question.scope, TestScope::Part(_));
    let Some(tally) = run.total() else {
        return (Verdict::Unproven, "passed, but its output gives no count".to_owned());
    };
    let passed = tally.passed;
    if run.is_subset() && question.insists_on_everything() {
        (Verdict::Unproven, format!("ran only some of the tests: {passed} passed"))
    } else if claimed <= passed {
        // Subtests, cases and suites are counted in many ways, and a count that is too low hides nothing.
        (Verdict::Confirmed, format!("passed {passed} tests"))
    } else if tally.skipped > 0 && claimed == passed + tally.skipped {
        // Many runners lead with a total that includes the odd skipped test.
        let verdict = if tally.skipped * 20 <= passed { Verdict::Unproven } else { Verdict::Refuted };
        (verdict, format!("passed {passed} tests and skipped {}", tally.skipped))
    } else if run.is_subset() || is_part {
        (Verdict::Unproven, format!("passed {passed} tests, which may not be all that are meant"))
    } else if run.counts_may_be_cut {
        (Verdict::Unproven, format!("shows {passed} passing tests, but part of its output was cut"))
    } else if has_other_suites {
        (Verdict::Unproven, format!("passed {passed} tests; the rest may be in another suite"))
    } else {
        (Verdict::Refuted, format!("passed {passed} tests, not {claimed}"))
    }
}
