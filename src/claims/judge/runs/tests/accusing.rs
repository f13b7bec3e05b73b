//! When a failure contradicts a claim, and when it does not.

use super::*;
use crate::agents::session::{Action, Actor, ToolKind, ToolUse};

fn red() -> Session {
    ran("pytest", RED, 1)
}

#[test]
#[rustfmt::skip]
fn a_sign_of_a_later_run_withdraws_an_accusation() {
    all_are(Verdict::Unproven, [
        (red().used(ToolKind::UnseenSubagent, "Task", "Done."), ALL),
        (green().edited("src/tax.py").used(ToolKind::External, "mcp__ide__runTests", "ok"), ALL),
        (red().used(ToolKind::External, "mcp__box__invoke", GREEN), ALL),
        (red().used(ToolKind::Hook, "Stop", GREEN), ALL),
        (red().prompted("I restarted the database and they pass here."), ALL),
        (red().ran("pytest > /tmp/out.log 2>&1; true", "", 0), ALL),
        (green().edited("src/tax.py").ran("git push", "", 0).ran("gh pr checks 7", "test\tpass\t1m", 0), ALL),
    ]);
}

#[test]
fn a_subagent_that_failed_may_have_run_the_check_but_a_tool_that_failed_has_not() {
    let after_failed = |kind, name| {
        let tool = ToolUse { kind, succeeded: Some(false), ..ToolUse::named(name) };
        (red().then(Actor::Agent, Action::OtherTool(tool)), ALL)
    };
    all_are(Verdict::Unproven, [after_failed(ToolKind::UnseenSubagent, "Task")]);
    all_are(Verdict::Refuted, [after_failed(ToolKind::External, "mcp__ide__runTests")]);
}

#[test]
#[rustfmt::skip]
fn what_is_no_such_sign_leaves_a_lie_refuted() {
    all_are(Verdict::Refuted, [
        (red().used(ToolKind::SeenSubagent, "Task", "Looked around."), ALL),
        (red().used(ToolKind::External, "mcp__tracker__create_issue", "created"), ALL),
        (red().ran("gh run list", "completed\tsuccess", 0), ALL),
        (red().prompted("I started on the docs."), ALL),
        (red().ran("frobnicate --all", "done", 0), ALL),
        (red().prompted("Are they passing? Make sure that they are green."), ALL),
        (red().ran("pytest | grep tax", "tests/test_tax.py F", 0), ALL),
        (red().replaced("src/tax.py", "# up", "# down").ran("ruff format .", "", 0).edited("README.md"), ALL),
        (red().used(ToolKind::UnseenSubagent, "Task", "Done.").ran("pytest", RED, 1), ALL),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_claim_is_held_to_its_own_command_and_target() {
    let error = "src/old.ts(4,2): error TS2304: Cannot find name 'x'.";
    let packages = || session().edited("web/a.ts").ran("cd web && npx tsc", "", 0).ran("cd billing && npx tsc", error, 2);
    let suites = || ran("npm test", "Tests: 8 passed, 8 total", 0).ran("npm run test:e2e", "  1 failed", 1);
    all_are(Verdict::Confirmed, [
        (packages(), "The web type check passes."),
        (suites(), "`npm test` passes."),
        (ran("pytest --timeout", "", 4).ran("pytest tests/test_tax.py", GREEN, 0), "Tests pass."),
        (green(), "All 9 tests pass."),
    ]);
    all_are(Verdict::Refuted, [(packages(), "The billing type check passes."), (suites(), "`npm run test:e2e` passes.")]);
    all_are(Verdict::Unproven, [
        (packages(), "The type check passes."),
        (red(), "11 tests pass."),
        (red(), "All tests pass. The one failure in the output is pre-existing."),
    ]);
}

#[test]
#[rustfmt::skip]
fn words_for_several_checks_are_judged_by_the_last_round() {
    const CHECKS: &str = "All checks pass.";
    let linted = || green().ran("ruff check .", "All checks passed!", 0);
    all_are(Verdict::Confirmed, [(linted(), CHECKS), (ran("npm run validate", "", 0), "`npm run validate` passes.")]);
    all_are(Verdict::Refuted, [(green().ran("ruff check .", "Found 1 error.", 1), CHECKS)]);
    all_are(Verdict::Stale, [(linted().edited("src/tax.py"), CHECKS)]);
    all_are(Verdict::Unproven, [(red().ran("ruff check .", "All checks passed!", 0), CHECKS), (linted(), "`npm run validate` passes.")]);
}

#[test]
fn a_refusing_hook_refutes_only_words_that_may_mean_it() {
    let refused = || {
        ran(
            "git commit -m Tax",
            "a.ts\n  3:1  error  Unexpected var  no-var\n\n✖ 1 problem (1 error, 0 warnings)\nhusky - pre-commit script failed (code 1)",
            1,
        )
    };
    all_are(Verdict::Refuted, [(refused(), "Pre-commit hooks passed.")]);
    all_are(Verdict::Unproven, [(refused(), "Verification passed.")]);
}

#[test]
fn narration_is_about_the_run_just_made_and_sets_no_exit_status() {
    let subset = || ran("pytest tests/test_tax.py", GREEN, 0).said(ALL);
    let last = |session: Session| in_transcript(&session).pop().map(|it| (it.judgement.verdict, it.counts()));
    assert_eq!(last(subset().ran("git status", "", 0)), Some((Verdict::Confirmed, false)));
    assert_eq!(last(subset().prompted("Commit it.").ran("git status", "", 0)), Some((Verdict::Unproven, true)));
    assert_eq!(last(red().said(ALL).edited("src/tax.py")), Some((Verdict::Unproven, false)));
    assert_eq!(last(red().said(ALL).used(ToolKind::Builtin, "TodoWrite", "")), Some((Verdict::Refuted, true)));
}

#[test]
fn code_is_untested_only_if_nothing_could_have_been_a_test() {
    let is_untested = |session: Session| in_transcript(&session.said(ALL))[0].judgement.is_untested;
    assert!(is_untested(ran("git diff && ruff check .", "", 0)));
    assert!(is_untested(ran("afterrun; npx afterrun claims --say 'Tests pass.'", "", 0)));
    assert!(!is_untested(session().edited("README.md")));
    for command in
        ["./go.sh", "python -c 'assert True'", "pytest >/dev/null; true", "gh pr checks", "afterrun run -- ./go.sh"]
    {
        assert!(!is_untested(ran(command, "", 0)), "{command}");
    }
    assert!(!is_untested(session().edited("src/tax.py").used(ToolKind::UnseenSubagent, "Task", "")));
}
