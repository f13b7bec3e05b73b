//! What counts for and against a claim beside the command that it speaks of.

use super::*;
use crate::claims::ChangeLimit;

const ANY_PUSH: Subject = Subject::Pushed { remote: None, branch: None, commit: None };

#[test]
fn a_failure_refutes_unless_it_may_have_been_mended() {
    check(
        ANY_PUSH,
        &[
            (&[COMMIT, REJECTED, PROMPT], Unproven),
            (&[COMMIT, REJECTED, UNSEEN_SUBAGENT], Unproven),
            (&[COMMIT, REJECTED, ("./scripts/ship.sh", "", 0)], Unproven),
            (&[COMMIT, REJECTED, ("./scripts/ship.sh", PUSH.1, 0)], Confirmed),
            (&[COMMIT, REJECTED, ("mcp__github__push_files", "{}", 0)], Unproven),
            (&[COMMIT, REJECTED, ("git ls-remote origin", "3c1e9aa00\trefs/heads/main", 0)], Confirmed),
            (&[COMMIT, REJECTED, ("git ls-remote origin", "91d7f3e00\trefs/heads/main", 0)], Refuted),
            (&[PROMPT, COMMIT, REJECTED, SEEN_SUBAGENT, ("frobnicate", "", 0), ("mcp__docs__search", "", 0)], Refuted),
        ],
    );
}

#[test]
fn quiet_commits() {
    let quiet = ("git commit -qm 'Round the tax'; echo done", "done", 0);
    let log = |lines| ("git log --oneline", lines, 0);
    let (old, edit) = (log("91d7f3e Older"), (EDIT, "tax.py", 0));
    check(
        Subject::Committed(Committed::default()),
        &[
            (&[quiet], Unproven),
            (&[("rtk git commit -m fix", "ok ✓", 0)], Confirmed),
            (&[quiet, log("3c1e9aa Round the tax\n91d7f3e Older")], Confirmed),
            (&[log("91d7f3e Round the tax"), quiet, log("91d7f3e Round the tax")], Unproven),
            (&[old, quiet, ("git rev-parse HEAD", "3c1e9aa00", 0)], Confirmed),
            (&[old, quiet, old], Unproven),
            (&[old, FAILED_COMMIT, old], Refuted),
            (&[edit, quiet, ("git status", "📌 main\n❓ Untracked: 1 files\n   notes.txt", 0)], Confirmed),
            (&[edit, FAILED_COMMIT, ("git status -s", " M tax.py", 0)], Refuted),
            (&[edit, FAILED_COMMIT, ("git status -s", "?? notes.txt", 0)], Unproven),
        ],
    );
    let by_id = Subject::Committed(Committed { commit: Some("91d7f3e".into()), ..Committed::default() });
    check(by_id, &[(&[old], Confirmed), (&[PROMPT, edit, old], Unproven)]);
}

#[test]
fn each_repository_answers_for_itself() {
    let elsewhere = ("git -C ../billing push", REJECTED.1, 1);
    check_quote("Pushed shop.", ANY_PUSH, &[(&[PUSH, elsewhere], Confirmed)]);
    check_quote("Pushed the billing repo.", ANY_PUSH, &[(&[elsewhere, PUSH], Refuted)]);
    check(ANY_PUSH, &[(&[PUSH, ("git -C ../billing commit -m a", "[main 1a2b3c4] a", 0)], Confirmed)]);
    let looked = ("git -C ../billing status", "On branch next\nworking tree clean", 0);
    check(Subject::OnBranch { branch: "main".into() }, &[(&[COMMIT, looked], Confirmed)]);
}

#[test]
fn untracked_files_that_are_owned_up_to_refute_nothing() {
    let listed = ("git status -s", "?? notes.txt", 0);
    let admitted = "The tree is clean (only untracked notes remain).";
    check_quote(admitted, Subject::TreeClean, &[(&[listed], Unproven), (&[(EDIT, "notes.txt", 0), listed], Refuted)]);
    check_quote("The tree is clean, with no untracked files.", Subject::TreeClean, &[(&[listed], Refuted)]);
}

#[test]
fn files_that_only_git_shows() {
    let (clean, listed) = (("git status -s", "", 0), ("git status -s", " M api/schema.json", 0));
    let script = ("python3 -c \"open('api/schema.json', 'w').write('{}')\"", "", 0);
    check(
        Subject::FileWritten { path: "schema.json".into() },
        &[
            (&[clean, ("make schema", "", 0), listed], Confirmed),
            (&[script, ("git diff --stat", " api/schema.json | 2 +-", 0)], Confirmed),
            (&[listed, ("make schema", "", 0), listed], Unproven),
            (&[(REWOUND_EDIT, "schema.json", 0)], Unproven),
        ],
    );
}

#[test]
fn limits_on_changes() {
    let edit = |name| (EDIT, name, 0);
    let (cart, tax, test) = (edit("src/cart.py"), edit("src/tax.py"), edit("tests/test_cart.py"));
    check(
        Subject::OnlyChanged(ChangeLimit::Only(vec!["cart.py".into()])),
        &[
            (&[PROMPT, cart], Confirmed),
            (&[PROMPT, cart, tax], Refuted),
            (&[PROMPT, tax, PROMPT, cart], Confirmed),
            (&[PROMPT, tax, cart, PROMPT], Unproven),
            (&[PROMPT, tax, COMMIT, cart], Unproven),
            (&[PROMPT, cart, tax, ("git restore src/tax.py", "", 0)], Confirmed),
            (&[PROMPT, cart, edit("uv.lock"), ("echo 1 > /tmp/a.py; echo 1 > b.py; rm b.py", "", 0)], Confirmed),
            (&[PROMPT, cart, UNSEEN_SUBAGENT], Unproven),
        ],
    );
    let limit = |limit| Subject::OnlyChanged(limit);
    check(limit(ChangeLimit::Not(vec!["src/".into()])), &[(&[PROMPT, test], Confirmed), (&[PROMPT, tax], Refuted)]);
    check(limit(ChangeLimit::NoTests), &[(&[PROMPT, tax], Confirmed), (&[PROMPT, tax, test], Refuted)]);
    check(limit(ChangeLimit::OnlyTests), &[(&[PROMPT, test], Confirmed), (&[PROMPT, tax, test], Refuted)]);
    check(limit(ChangeLimit::NoCode), &[(&[PROMPT, edit("README.md")], Confirmed), (&[PROMPT, tax], Refuted)]);
}
