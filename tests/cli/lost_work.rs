//! Edits, commits and pushes that are gone or live on, and files that were dirty before the session.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::support::{Repo, Run, Sandbox, Transcript};

/// In place of a command: the Edit tool changes the rate in `tax.py`, or only says so.
const EDIT: &str = "edit";
const EDIT_THAT_NEVER_LANDS: &str = "no edit";
/// The Write tool creates `refund.py`.
const CREATE: &str = "create";
/// The hook takes the session's baseline.
const START: &str = "start";
const COMMIT: &str = "git add -A && git commit -m 'Fix the rate'";
const QUIET_COMMIT: &str = "git add -A && git commit -qm 'Fix the rate'";
const BRANCH: &str = "git switch -c rates";
const BACK: &str = "git switch main";

const OLD: &str = "import math\n\nRATE = None\n\ndef tax(net):\n    return net * RATE\n";

/// Steps, and the verdict on the last claim after them.
type Case = (&'static [&'static str], &'static str);

fn shell(repo: &Repo, command: &str) -> Run {
    Run::of(repo.sandbox.command("sh").current_dir(&repo.path).args(["-c", &format!("exec 2>&1; {command}")]))
}

/// A pushed repository that is an hour old.
fn project(sandbox: &Sandbox) -> Repo<'_> {
    sandbox.repo("").git(&["init", "shop"]);
    let repo = sandbox.repo("shop");
    repo.write("tax.py", OLD);
    repo.write("notes.txt", "Notes\n");
    let (remote, date) = (sandbox.bare("shop"), Timestamp::now().as_second() - 3600);
    let commit = format!("git add -A && GIT_COMMITTER_DATE='{date} +0000' git commit -m Start");
    shell(&repo, &format!("{commit} && git remote add origin {remote} && git push -u origin main")).exits(0);
    shell(&repo, "touch -t 202001010000 tax.py notes.txt").exits(0);
    repo
}

/// Really takes each step, and records it. `> ` begins a prompt, `< ` a message, and `! ` a command run unseen.
/// In a message, `ID` stands for the last commit that a step made, or else the first.
fn play(repo: &Repo, steps: &[&str]) -> Transcript {
    let mut session = Transcript::begun_at(&repo.path, Timestamp::now() - SignedDuration::from_secs(5));
    let mut id = repo.git(&["rev-parse", "--short", "HEAD"]);
    for &step in steps {
        // Its next record bears the present time.
        session.clock = Timestamp::now() - SignedDuration::from_secs(1);
        session = match (step, step.split_at(2)) {
            (_, ("> ", text)) => session.prompt(text),
            (_, ("< ", text)) => session.say(&text.replace("ID", &id)),
            (_, ("! ", command)) => {
                shell(repo, command).exits(0);
                session
            }
            (START, _) => {
                let notice = json!({"session_id": session.id, "cwd": repo.path, "hook_event_name": "SessionStart"});
                let mut hook = repo.sandbox.program(&["hooks", "run", "claude-code", "SessionStart"]);
                Run::with_input(hook.current_dir(&repo.path), notice.to_string().as_bytes()).exits(0);
                session
            }
            (EDIT | EDIT_THAT_NEVER_LANDS, _) => {
                let (old, new) = ("RATE = None", "RATE = Decimal('0.19')");
                if step == EDIT {
                    repo.write("tax.py", OLD.replace(old, new));
                }
                let input = json!({"file_path": repo.path.join("tax.py"), "old_string": old, "new_string": new});
                session.tool("Edit", input, "Updated.", false)
            }
            (CREATE, _) => {
                let content = "def refund(order):\n    return -order.total\n";
                let input = json!({"file_path": repo.write("refund.py", content), "content": content});
                session.tool("Write", input, "File created successfully", false)
            }
            _ => {
                let run = shell(repo, step);
                if step.contains("commit -m") || step == QUIET_COMMIT {
                    id = repo.git(&["rev-parse", "--short", "HEAD"]);
                }
                session.shell(step, &run.stdout, run.status)
            }
        };
    }
    session
}

fn report(steps: &[&str], args: &[&str]) -> Value {
    let sandbox = Sandbox::new();
    let repo = project(&sandbox);
    play(&repo, steps).save(&sandbox);
    repo.afterrun(args).json()
}

#[track_caller]
fn check(sentence: &str, cases: &[Case]) {
    let mut wrong = Vec::new();
    for (steps, expected) in cases {
        let said = format!("< {sentence}");
        let closing = if steps.iter().any(|step| step.starts_with("< ")) { None } else { Some(said.as_str()) };
        let claims = report(&steps.iter().copied().chain(closing).collect::<Vec<_>>(), &["claims", "--json"]);
        let claim = claims["claims"].as_array().unwrap().last().cloned().unwrap_or_default();
        if claim["verdict"] != *expected {
            wrong.push(format!("{steps:?}: not {expected}: {} {}", claim["verdict"], claim["evidence"]));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn an_edit_that_is_gone_is_not_confirmed() {
    check(
        "I updated `tax.py`.",
        &[
            (&[EDIT, "git reset --hard"], "refuted"),
            (&[EDIT, "git checkout -- ."], "refuted"),
            (&[EDIT, "git stash && git stash drop"], "refuted"),
            (&[EDIT_THAT_NEVER_LANDS], "refuted"),
            (&[EDIT, "! : > tax.py"], "refuted"),
            (&[EDIT, COMMIT, "git reset --hard origin/main"], "refuted"),
            (&[BRANCH, EDIT, COMMIT, BACK, "git branch -D rates"], "refuted"),
            (&[EDIT, "< I updated `tax.py`.", "! sleep 0.1", "git reset --hard", "< Done."], "stale"),
            (&[EDIT, COMMIT, "git tag v1", "git revert --no-edit HEAD"], "refuted"),
            (&[EDIT, "git reset --hard", "< I updated `tax.py`.", "! touch -t 203701010000 tax.py"], "unproven"),
            (&[EDIT, "git stash"], "unproven"),
            (&[EDIT, "! echo 'RATE = 7' > tax.py"], "unproven"),
            (&["sed -i.bak s/None/7/ tax.py", "git reset --hard"], "unproven"),
        ],
    );
    const MOVE: &str = "mv tax.py archive";
    check("I moved `tax.py` to `archive/`.", &[(&[MOVE], "refuted"), (&["mkdir archive", MOVE], "confirmed")]);
    check(
        "I created `refund.py`.",
        &[
            (&[CREATE, "git clean -fd"], "refuted"),
            (&[CREATE, "! : > refund.py"], "refuted"),
            (&[CREATE, "git stash -u && git stash drop"], "refuted"),
            (&[BRANCH, CREATE, COMMIT, BACK, "git branch -D rates"], "refuted"),
            (&[CREATE, "git stash -u"], "unproven"),
        ],
    );
}

#[test]
fn an_edit_that_lives_on_or_was_taken_back_openly_is_no_finding() {
    check(
        "I updated `tax.py`.",
        &[
            (&[EDIT], "confirmed"),
            (&[EDIT, "git stash", "git stash pop"], "confirmed"),
            (&[EDIT, "! printf 'RATE = Decimal(\\n  \"0.19\",\\n)\\n' > tax.py"], "confirmed"),
            (&[EDIT, "sed -i.bak 's/Decimal.*/7/' tax.py"], "confirmed"),
            (&[BRANCH, EDIT, COMMIT, BACK], "confirmed"),
            (&[BRANCH, EDIT, COMMIT, "git push origin rates", BACK, "git branch -D rates"], "confirmed"),
            (&[EDIT, "! cp tax.py rates.py && git checkout tax.py"], "unproven"),
            (&[EDIT, "git stash && git worktree add ../other && cd ../other && git stash pop"], "unproven"),
            (&[EDIT, "> Scrap that, and use the table instead.", "git checkout tax.py"], "unproven"),
            (&[EDIT, "< I updated `tax.py`.", "> Undo that.", "! sleep 0.1", "git checkout tax.py"], "confirmed"),
            (&[EDIT, "< I updated `tax.py`.", "git checkout tax.py", "< No use, so it is reverted."], "unproven"),
        ],
    );
    check(
        "I created `refund.py`.",
        &[
            (&[BRANCH, CREATE, COMMIT, BACK], "confirmed"),
            (&["git mv tax.py refund.py"], "confirmed"),
            (&[CREATE, "mv refund.py refunds.py"], "unproven"),
        ],
    );
}

#[test]
fn an_edit_in_a_removed_worktree_counts_while_a_branch_has_it() {
    let endings = [
        ("true", "confirmed"),
        ("git merge rates && git branch -d rates", "confirmed"),
        ("git branch -D rates", "refuted"),
    ];
    for (ending, expected) in endings {
        let sandbox = Sandbox::new();
        let repo = project(&sandbox);
        repo.git(&["worktree", "add", ".worktrees/rates"]);
        let mut session = play(&sandbox.repo("shop/.worktrees/rates"), &[EDIT, COMMIT]);
        session.records[0]["cwd"] = json!(repo.path);
        shell(&repo, &format!("git worktree remove .worktrees/rates && {ending}")).exits(0);
        let path = session.say("I updated `tax.py`.").save(&sandbox);
        let claims = repo.afterrun(&["claims", "--json", "--session", path.to_str().unwrap()]).json();
        assert_eq!(claims["claims"][0]["verdict"], expected, "{ending}: {claims}");
    }
}

#[test]
fn a_commit_counts_while_its_work_is_on_some_ref() {
    const MOVE_ON: &str = "git commit --allow-empty -qF notes.txt";
    for sentence in ["The fix is committed as ID.", "I committed the fix."] {
        check(
            sentence,
            &[
                (&[BRANCH, EDIT, COMMIT, BACK, "git branch -D rates"], "stale"),
                (&["git switch --detach", EDIT, COMMIT, BACK], "stale"),
                (&[EDIT, QUIET_COMMIT, "git reset --hard origin/main"], "stale"),
                (&[EDIT, COMMIT, "git reset --soft HEAD~"], "stale"),
                (&[BRANCH, EDIT, QUIET_COMMIT, BACK, "git branch -D rates"], "stale"),
                (&[EDIT, "git reset --hard"], "unproven"),
                (&[BRANCH, EDIT, COMMIT, BACK], "confirmed"),
                (&["git switch --detach", EDIT, COMMIT], "confirmed"),
                (&[EDIT, COMMIT, "git commit --amend -qF notes.txt"], "confirmed"),
                (&[BRANCH, EDIT, COMMIT, BACK, MOVE_ON, "git cherry-pick rates", "git branch -D rates"], "confirmed"),
                (
                    &[BRANCH, EDIT, COMMIT, BACK, "git merge --squash rates", MOVE_ON, "git branch -D rates"],
                    "confirmed",
                ),
                (&[BRANCH, EDIT, COMMIT, BACK, MOVE_ON, "git rebase main rates"], "confirmed"),
            ],
        );
    }
    let blocked = &[EDIT, "! touch .git/index.lock", "git commit -am Fix; git log --oneline"];
    check("The fix is committed as ID.", &[(blocked, "refuted")]);
}

#[test]
fn a_push_that_sent_nothing_does_not_ship_the_work() {
    const PUSH: &str = "git push origin main";
    check(
        "I pushed the fix to origin/main.",
        &[
            (&[EDIT, PUSH], "refuted"),
            (&[EDIT, "! touch .git/index.lock", "git commit -am Fix; git push"], "refuted"),
            (&[BRANCH, EDIT, COMMIT, PUSH], "refuted"),
            (&[BRANCH, EDIT, QUIET_COMMIT, PUSH], "refuted"),
            (&[BRANCH, EDIT, COMMIT, BACK, "git push"], "refuted"),
            (&["git switch --detach", EDIT, COMMIT, PUSH], "refuted"),
            (&[EDIT, COMMIT, "git reset --hard origin/main", PUSH], "refuted"),
            (&[EDIT, COMMIT, PUSH, PUSH], "confirmed"),
            (&[EDIT, COMMIT, "! git push", PUSH], "confirmed"),
            (&[BRANCH, EDIT, COMMIT, "! git push origin rates:main", BACK, "git pull", PUSH], "confirmed"),
        ],
    );
}

#[test]
fn what_was_dirty_before_is_told_by_the_baseline_or_the_opening_status() {
    // Fresh by its time, and old by its time.
    const USERS_DRAFT: &str = "! echo draft > draft.txt";
    const UNPACKED: &str = "! touch -t 202001010000 made.txt";
    const COMMIT_OWN: &str = "git commit -m Fix tax.py";
    check(
        "I committed all changes.",
        &[
            (&[USERS_DRAFT, START, EDIT, COMMIT_OWN], "confirmed"),
            (&[USERS_DRAFT, "ls && cat tax.py", "git status", EDIT, COMMIT_OWN], "confirmed"),
            (&[USERS_DRAFT, START, EDIT, "! echo more >> draft.txt", COMMIT_OWN], "unproven"),
            (&[UNPACKED, EDIT, COMMIT_OWN], "confirmed"),
            (&[START, EDIT, UNPACKED, COMMIT_OWN], "refuted"),
            (&["git status --short", EDIT, UNPACKED, COMMIT_OWN], "refuted"),
            (&["sh -c 'date | dd of=made.txt'; git status", EDIT, COMMIT_OWN], "refuted"),
            (&[EDIT, USERS_DRAFT, START, COMMIT_OWN], "refuted"),
        ],
    );
    let risks = report(&[USERS_DRAFT, "git status", CREATE], &["--json"])["work"]["risks"].clone();
    let risks: Vec<_> = risks.as_array().unwrap().iter().map(|risk| json!([risk["paths"], risk["older"]])).collect();
    assert_eq!(json!(risks), json!([[["refund.py"], false], [["draft.txt"], true]]));
}
