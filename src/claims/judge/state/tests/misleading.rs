//! Output that seems to bear a claim out, and is about something else.

use super::*;

#[test]
fn a_look_at_something_else_does_not_confirm_a_push() {
    const ON_FIX: Ran = ("git commit -am fix", "[fix 3c1e9aa] fix", 0);
    const LEVEL: Ran =
        ("git status", "On branch main\nYour branch is up to date with 'origin/main'.\nworking tree clean", 0);
    const LOG: Ran = ("git log --oneline", "3c1e9aa (HEAD -> main, origin/main) fix", 0);
    const NOTHING: Ran = ("git push origin main", "Everything up-to-date", 0);
    check(
        Subject::Pushed { remote: None, branch: None, commit: None },
        &[
            (&[COMMIT, REJECTED, ("git log --oneline", "3c1e9aa fix\n91d7f3e (origin/main) old", 0)], Refuted),
            (&[COMMIT, REJECTED, LOG], Confirmed),
            (&[COMMIT, PUSH, LOG, ("git merge other", "Merge made by", 0), REJECTED], Refuted),
            (&[COMMIT, REJECTED, ("git reset --hard origin/main", "", 0), LEVEL], Refuted),
            (&[ON_FIX, ("git push origin fix", "fatal: no route", 128), ("git switch main", "", 0), LEVEL], Refuted),
            (&[ON_FIX, ("git switch main", "", 0), LEVEL], Unproven),
            (&[COMMIT, ("git push 2>&1 | tail", "fatal: the remote end hung up\nEverything up-to-date", 0)], Refuted),
            (&[ON_FIX, NOTHING], Unproven),
            (&[(EDIT, "tax.py", 0), NOTHING], Unproven),
            (&[COMMIT, NOTHING], Confirmed),
        ],
    );
}

#[test]
fn an_id_from_before_the_commit_is_not_that_commit() {
    const LOG: Ran = ("git log --oneline", "91d7f3e old", 0);
    check(
        Subject::Committed(Committed { commit: Some("91d7f3e".into()), ..Committed::default() }),
        &[(&[LOG, COMMIT], Unproven), (&[LOG, FAILED_COMMIT], Refuted), (&[LOG], Confirmed)],
    );
}

#[test]
fn checks_of_other_work_say_nothing_of_the_sessions() {
    const PUSH_FIX: Ran = ("git push origin fix", "To host:shop\n   91d7f3e..3c1e9aa  fix -> fix", 0);
    const OPEN: Ran = ("gh pr create --fill", "https://github.com/team/shop/pull/12", 0);
    const PASS: &str = "test\tpass\t1m\thttps://ci.example";
    const FAIL: &str = "test\tfail\t1m\thttps://ci.example";
    check(
        Subject::CiGreen { job: None },
        &[
            (&[PUSH_FIX, ("gh pr checks fix", PASS, 0)], Confirmed),
            (&[PUSH_FIX, ("gh pr checks --interval 5s", PASS, 0)], Confirmed),
            (&[PUSH_FIX, ("gh pr checks other", PASS, 0)], Unproven),
            (&[PUSH_FIX, ("gh pr checks fix", PASS, 0), ("gh pr checks other", FAIL, 1)], Confirmed),
            (&[PUSH_FIX, ("git switch other", "", 0), ("gh pr checks", PASS, 0)], Unproven),
            (&[PUSH_FIX, OPEN, ("gh pr checks 12", PASS, 0)], Confirmed),
            (&[PUSH_FIX, OPEN, ("gh pr checks 9", PASS, 0)], Unproven),
        ],
    );
}

#[test]
fn a_clean_status_does_not_outlast_a_change_from_the_shell() {
    const CLEAN: Ran = ("git status", "nothing to commit, working tree clean", 0);
    check(
        Subject::TreeClean,
        &[
            (&[CLEAN, ("echo 1 >> tax.py", "", 0)], Unproven),
            (&[CLEAN, ("git stash pop", "", 0)], Unproven),
            (&[CLEAN, ("git reset --soft HEAD~", "", 0)], Unproven),
            (&[CLEAN, ("pytest > /tmp/run.log", "", 0)], Confirmed),
        ],
    );
}
