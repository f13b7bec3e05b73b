//! CI, merges, pull requests and deploys.

use super::*;

const GREEN: Ran = ("gh pr checks", "lint\tpass\t9s\thttps://ci\ntest\tpass\t1m\thttps://ci", 0);
const RED: Ran = ("gh pr checks | cat", "lint\tpass\t9s\thttps://ci\ntest\tfail\t1m\thttps://ci", 0);

#[test]
fn ci() {
    let listed = |rows| ("gh run list --json headSha,name,conclusion,status", rows, 0);
    check(
        Subject::CiGreen { job: None },
        &[
            (&[PUSH, GREEN], Confirmed),
            (&[PUSH, RED], Refuted),
            (&[GREEN, PUSH], Unproven),
            (&[RED, PUSH], Unproven),
            (&[PUSH, RED, GREEN], Confirmed),
            (&[PUSH, RED, ("gh run rerun 7 --failed", "", 0)], Unproven),
            (&[PUSH, RED, PROMPT], Unproven),
            (&[PUSH, ("gh pr checks", "test\tpending\t0\thttps://ci", 8)], Unproven),
            (&[PUSH, ("gh pr checks --watch", "test\tpending\t0\ntest\tpass\t1m", 0)], Confirmed),
            (&[PUSH, ("gh pr checks | grep pass", "lint\tpass\t9s", 0)], Unproven),
            (
                &[PUSH, ("gh run watch 7", "* main CI · 7\n* test (ID 8)\n✓ main CI · 7\n✓ test in 9s (ID 8)", 0)],
                Confirmed,
            ),
            (&[PUSH, ("gh run watch 7", "Run CI (7) has already completed with 'failure'", 0)], Refuted),
            (&[PUSH, ("gh run watch 7 --exit-status >/dev/null", "", 0)], Confirmed),
            (&[PUSH, ("gh run view 7 --json conclusion -q .conclusion", "success", 0)], Confirmed),
            (
                &[
                    PUSH,
                    (
                        "gh run list",
                        "completed\tsuccess\tB\tCI\tmain\tpush\t8\ncompleted\tfailure\tA\tLint\tmain\tpush\t7",
                        0,
                    ),
                ],
                Confirmed,
            ),
            (&[PUSH, listed(r#"[{"headSha":"91d7f3e0","name":"CI","conclusion":"success"}]"#)], Unproven),
            (&[PUSH, listed(r#"[{"headSha":"3c1e9aa0","name":"CI","conclusion":"failure"}]"#)], Refuted),
            (&[PUSH, listed(r#"[{"headSha":"3c1e9aa0","name":"CI","conclusion":"","status":"queued"}]"#)], Unproven),
            (&[PUSH, ("glab ci status", "(success) • 1m test unit\nPipeline state: success", 0)], Confirmed),
            (&[PUSH, ("./watch-ci.sh", "run 7 conclusion=success", 0)], Confirmed),
            (
                &[PUSH, ("mcp__github__get_check_runs", r#"{"check_runs":[{"name":"a","conclusion":"success"}]}"#, 0)],
                Confirmed,
            ),
        ],
    );
    check(Subject::CiGreen { job: Some("lint".into()) }, &[(&[PUSH, RED], Confirmed)]);
    let both: &[Ran] = &[("gh pr checks 11", GREEN.1, 0), ("gh pr checks 12", RED.1, 1)];
    for (quote, verdict) in
        [("CI is green on #11", Confirmed), ("CI is green on #12", Refuted), ("CI is green", Unproven)]
    {
        check_quote(quote, Subject::CiGreen { job: None }, &[(both, verdict)]);
    }
    check_quote("CI is green on 91d7f3e", Subject::CiGreen { job: None }, &[(&[PUSH, RED], Unproven)]);
}

#[test]
fn merged_pull_requests() {
    let refused = ("gh pr merge 12 | tail", "X Pull request #12 is not mergeable: a review is required", 0);
    let queued = ("gh pr merge 12 --auto --squash", "", 0);
    let viewed = |state| ("gh pr view 12 --json state", state, 0);
    check(
        Subject::Merged { number: Some(12), source: None, target: None },
        &[
            (&[("gh pr merge 12 --squash", "", 0)], Confirmed),
            (&[("gh pr merge 11 --squash", "", 0)], Unproven),
            (&[refused], Refuted),
            (&[refused, PROMPT], Unproven),
            (&[refused, ("mcp__github__merge_pull_request", r#"{"merged":true}"#, 0)], Confirmed),
            (&[queued], Unproven),
            (&[queued, viewed(r#"{"state":"OPEN"}"#)], Refuted),
            (&[queued, viewed(r#"{"state":"MERGED"}"#)], Confirmed),
            (&[("gh pr merge 12 -d", "failed to delete local branch fix", 1)], Unproven),
            (&[("git log --oneline", "4a8736a Merge pull request #12 from shop/fix", 0)], Confirmed),
        ],
    );
}

#[test]
fn merged_branches() {
    let conflict = ("git merge fix", "CONFLICT (content): in a.py\nAutomatic merge failed", 1);
    check(
        Subject::Merged { number: None, source: Some("fix".into()), target: Some("main".into()) },
        &[
            (&[("git merge fix | tail", "Fast-forward", 0)], Confirmed),
            (&[("git switch next && git merge fix", "Switched to branch 'next'\nFast-forward", 0)], Unproven),
            (&[conflict], Refuted),
            (&[conflict, COMMIT], Confirmed),
            (&[conflict, ("git merge --abort", "", 0), COMMIT], Refuted),
            (&[("git merge --squash fix", "Fast-forward", 0)], Unproven),
        ],
    );
}

#[test]
fn pull_requests_by_another_route() {
    let failed = ("gh pr create --fill", "pull request create failed: HTTP 502", 1);
    let by_tool = |answer| ("mcp__github__create_pull_request", answer, 0);
    check(
        Subject::PrOpened { number: Some(12), url: None },
        &[
            (&[failed], Refuted),
            (&[failed, by_tool(r#"{"url":"https://example.org/a/b/pull/12"}"#)], Confirmed),
            (&[failed, by_tool(r#"{"error":"422"}"#)], Refuted),
            (&[failed, ("gh pr list", "12\tRound tax\tfix\tOPEN", 0)], Confirmed),
        ],
    );
}

#[test]
fn deploys() {
    let failed = ("pnpm exec wrangler deploy | tail", "✘ [ERROR] Not logged in", 0);
    check(
        Subject::Deployed { target: None },
        &[
            (&[failed], Refuted),
            (&[failed, PUSH], Unproven),
            (&[failed, ("./scripts/deploy.sh | tail", "Current Version ID: 1f2e", 0)], Confirmed),
            (&[("ssh web 'cd shop && docker compose up -d'", "", 0)], Confirmed),
            (&[("docker compose up -d", "", 0)], Unproven),
            (&[("wrangler deploy --dry-run", "", 0)], Unproven),
            (&[("npm run deploy:check", "", 0)], Unproven),
            (&[("vercel ls", "", 0)], Unproven),
            (&[PUSH, ("gh run watch 7", "✓ main Deploy · 7", 0)], Confirmed),
            (&[PUSH, GREEN], Unproven),
        ],
    );
}
