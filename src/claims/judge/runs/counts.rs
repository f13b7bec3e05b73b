//! Compares the number of tests in a claim with the numbers that runs reported.

use super::question::CheckClaim;
use crate::activity::runs::Run;
use crate::claims::{Evidence, Judgement, TestScope, Verdict};

/// `widest` is the best of the `current` passes, those on the code as it stands. `all` holds older passes too.
pub fn judge<'a>(
    claimed: u64,
    question: &CheckClaim,
    widest: &'a Run,
    current: &[&'a Run],
    all: &[&'a Run],
) -> (Judgement, &'a Run) {
    let fits = |run: &&Run| run.counted(claimed) && !(run.is_subset() && question.insists_on_everything());
    if let Some(run) = current.iter().copied().find(fits) {
        return (Judgement::new(Verdict::Confirmed, run.evidence()), run);
    }
    // The number may be that of a part which passed earlier, and which the whole suite has since covered.
    let is_covered_part = !widest.is_subset() && all.iter().any(|run| run.is_subset() && fits(run));
    if is_covered_part || sums_to(claimed, current) {
        return (Judgement::new(Verdict::Confirmed, widest.evidence()), widest);
    }
    let (verdict, reason) = mismatch(claimed, question, widest);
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

fn mismatch(claimed: u64, question: &CheckClaim, run: &Run) -> (Verdict, String) {
    let is_part = matches!(question.scope, TestScope::Part(_));
    let Some(tally) = run.total() else {
        return (Verdict::Unproven, "passed, but its output gives no count".to_owned());
    };
    let passed = tally.passed;
    if claimed <= passed && is_part {
        (Verdict::Confirmed, format!("passed {passed} tests"))
    } else if tally.skipped > 0 && claimed == passed + tally.skipped {
        // Many runners lead with a total that includes the odd skipped test.
        let verdict = if tally.skipped * 20 <= passed { Verdict::Unproven } else { Verdict::Refuted };
        (verdict, format!("passed {passed} tests and skipped {}", tally.skipped))
    } else if claimed >= passed && run.is_subset() && (!is_part || question.names_nothing()) {
        (Verdict::Unproven, format!("ran only some of the tests: {passed} passed"))
    } else if claimed > passed && run.counts_may_be_cut {
        (Verdict::Unproven, format!("shows {passed} passing tests, but part of its output was cut"))
    } else if claimed < passed / 2 && !question.insists_on_everything() {
        (Verdict::Unproven, format!("passed {passed} tests; the claim's {claimed} may be some of them"))
    } else {
        (Verdict::Refuted, format!("passed {passed} tests, not {claimed}"))
    }
}
