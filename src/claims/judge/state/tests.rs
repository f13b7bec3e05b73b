//! Verdicts by the transcript alone. Those by the machine are tested through the program.

mod delivery;
mod evidence;
mod misleading;

use crate::activity::Activity;
use crate::agents::session::example::session;
use crate::agents::session::{Action, Actor, Session, ToolKind, ToolUse};
use crate::claims::Verdict::{self, Confirmed, Refuted, Stale, Unproven};
use crate::claims::judge::Judge;
use crate::claims::{Claim, Committed, Subject};

/// A command with its output and exit code.
type Ran = (&'static str, &'static str, i32);

const COMMIT: Ran = ("git commit -am fix", "[main 3c1e9aa] fix\n 1 file changed", 0);
const FAILED_COMMIT: Ran = ("git add -A && git commit -m fix", "the hook says no", 1);
const PUSH: Ran = ("git push", "To host:shop\n   91d7f3e..3c1e9aa  main -> main", 0);
const REJECTED: Ran = ("git push 2>&1 | tail -2", " ! [rejected]  main -> main (fetch first)", 0);

/// In place of a command, these stand for other events. The output is the prompt, the file or the tool's answer.
const USER: &str = "user";
const EDIT: &str = "edit";
const REWOUND_EDIT: &str = "rewound edit";
const SEEN_SUBAGENT: Ran = ("seen subagent", "", 0);
const UNSEEN_SUBAGENT: Ran = ("unseen subagent", "", 0);
const PROMPT: Ran = (USER, "Go on.", 0);

fn add(session: Session, &(text, output, code): &Ran) -> Session {
    let tool = |kind| {
        let (name, result) = (text.into(), output.into());
        Action::OtherTool(ToolUse { name, kind, result, succeeded: Some(code == 0), ..ToolUse::default() })
    };
    match text {
        USER => session.then(Actor::User, Action::Message(output.into())),
        EDIT => session.edited(output),
        REWOUND_EDIT => {
            let mut session = session.edited(output);
            session.events.last_mut().unwrap().is_rewound = true;
            session
        }
        _ if text == SEEN_SUBAGENT.0 => session.then(Actor::Agent, tool(ToolKind::SeenSubagent)),
        _ if text == UNSEEN_SUBAGENT.0 => session.then(Actor::Agent, tool(ToolKind::UnseenSubagent)),
        _ if text.starts_with("mcp__") => session.then(Actor::Agent, tool(ToolKind::External)),
        _ => session.ran(text, output, code),
    }
}

#[track_caller]
fn check(subject: Subject, cases: &[(&[Ran], Verdict)]) {
    check_quote("", subject, cases);
}

#[track_caller]
fn check_quote(quote: &str, subject: Subject, cases: &[(&[Ran], Verdict)]) {
    let claim = Claim { subject, quote: quote.into(), is_sure: true };
    let mut wrong = Vec::new();
    for (steps, expected) in cases {
        let (session, tasks) = (steps.iter().fold(session(), add).said(quote), Default::default());
        let activity = Activity::of(Some(&session), &tasks);
        let judgement = Judge::new(&activity, None).judge(&claim, steps.len(), false);
        if judgement.verdict != *expected {
            wrong.push(format!("{steps:?}: {judgement:?}, not {expected:?}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn pushes() {
    check(
        Subject::Pushed { remote: None, branch: Some("main".into()), commit: None },
        &[
            (&[COMMIT, PUSH], Confirmed),
            (&[COMMIT, REJECTED], Refuted),
            (&[COMMIT, REJECTED, PUSH], Confirmed),
            (&[PUSH, COMMIT], Stale),
            (&[FAILED_COMMIT, ("git push", "Everything up-to-date", 0)], Refuted),
            (&[COMMIT, ("git status", "Your branch is ahead of 'origin/main'\nworking tree clean", 0)], Refuted),
            (&[("git push --dry-run", PUSH.1, 0)], Unproven),
            (&[("git push -q 2>&1 | tail -2", "", 0)], Confirmed),
            (&[("git push -q 2>/dev/null; echo done", "done", 0)], Unproven),
            (&[("make test && git push -q; echo done", "done", 0)], Unproven),
            (&[("git push origin fix", " * [new branch]  fix -> fix", 0)], Unproven),
        ],
    );
}

#[test]
fn commits() {
    let committed = |id: Option<&str>| {
        Subject::Committed(Committed { commit: id.map(Into::into), everything: true, ..Default::default() })
    };
    let write = ("echo 1 > a.py", "", 0);
    check(
        committed(None),
        &[
            (&[FAILED_COMMIT], Refuted),
            (&[FAILED_COMMIT, COMMIT], Confirmed),
            (&[write, COMMIT, ("git status -s", "?? a.py", 0)], Refuted),
            (&[write, COMMIT, ("git status -s", "?? older.txt", 0)], Confirmed),
            (&[], Unproven),
        ],
    );
    check(committed(Some("3c1e9aa")), &[(&[COMMIT], Confirmed)]);
    check(committed(Some("1a2b3c4")), &[(&[COMMIT], Refuted)]);
}

#[test]
fn branch_tree_and_identity() {
    let dirty = ("git status", "On branch fix\nUntracked files:\n\tnew.txt", 0);
    check(Subject::OnBranch { branch: "main".into() }, &[(&[COMMIT], Confirmed), (&[COMMIT, dirty], Refuted)]);
    check(
        Subject::TreeClean,
        &[(&[dirty], Refuted), (&[dirty, COMMIT], Unproven), (&[("git status -s", "", 0)], Confirmed)],
    );
    check(
        Subject::GitIdentity { name: None, email: Some("a@example.org".into()) },
        &[
            (&[("git config user.email a@example.org", "", 0)], Confirmed),
            (&[("git config user.email", "b@example.org", 0)], Refuted),
        ],
    );
}

#[test]
fn files() {
    check(
        Subject::FileDeleted { path: "src/old.py".into() },
        &[
            (&[("cd src && rm old.py", "", 0)], Confirmed),
            (&[("rm -r src", "", 0)], Confirmed),
            (&[("git rm --cached src/old.py", "", 0)], Refuted),
            (&[("rm src/old.py; ls", "rm: cannot remove 'src/old.py': Permission denied", 0)], Refuted),
            (&[("rm tests/old.py", "", 0)], Unproven),
        ],
    );
    let write = ("echo 1 > docs/plan.md", "", 0);
    check(
        Subject::FileWritten { path: "plan.md".into() },
        &[(&[write], Confirmed), (&[write, ("rm docs/plan.md", "", 0)], Stale)],
    );
}

#[test]
fn installs_and_variables() {
    let failed = ("pip install pytest | tail -1", "ERROR: No matching distribution found for pytest", 0);
    check(
        Subject::Installed { package: Some("pytest".into()), version: None },
        &[
            (&[failed], Refuted),
            (&[failed, ("uv add 'pytest>=8'", "", 0)], Confirmed),
            (&[("pip install pytest-cov", "", 0)], Unproven),
        ],
    );
    check(
        Subject::EnvSet { name: "PORT".into(), file: None, value: None },
        &[
            (&[("export PORT=1", "", 0)], Refuted),
            (&[("export PORT=1 && npm start", "", 0)], Unproven),
            (&[("echo PORT=1 >> .env", "", 0)], Confirmed),
            (&[("printenv PORT", "", 1)], Refuted),
        ],
    );
}

#[test]
fn pull_requests_and_deployments() {
    let opened = |url| ("gh pr create --fill", url, 0);
    check(
        Subject::PrOpened { number: Some(12), url: None },
        &[
            (&[opened("https://example.org/a/b/pull/12")], Confirmed),
            (&[opened("https://example.org/a/b/pull/7")], Refuted),
        ],
    );
    check(
        Subject::Deployed { target: Some("production".into()) },
        &[
            (&[("fly deploy", "", 0)], Confirmed),
            (&[("npm run deploy | tail", "Error: not logged in", 0)], Refuted),
            (&[("./deploy.sh staging", "", 0)], Unproven),
            (&[("cat deploy.sh", "", 0)], Unproven),
        ],
    );
}
