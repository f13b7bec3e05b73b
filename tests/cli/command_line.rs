//! What every command shares: help, colours, pipes, and reports to share.

use crate::support::{Run, Sandbox};

#[test]
fn help_completions_and_the_manual_page_cover_the_commands() {
    let sandbox = Sandbox::new();
    sandbox.afterrun(&["--help"]).exits(0).shows("Is the work safe?\n  work ").shows("afterrun demo");
    sandbox.afterrun(&["save", "--help"]).exits(0).shows("Examples:\n  afterrun save -o work.bundle");
    sandbox.afterrun(&["completions", "zsh"]).exits(0).shows("--allow-secrets");
    sandbox.afterrun(&["man"]).exits(0).shows(".TH afterrun 1").shows("AFTERRUN HOOKS INSTALL");
    sandbox.afterrun(&["wrok"]).exits(2).shows("similar");
    sandbox.afterrun(&["--json", "work"]).exits(2).shows("Options go after the command");
    sandbox.afterrun(&["hooks", "status", "--help"]).exits(0).shows("Examples:\n  afterrun hooks status");
    let narrow = Run::of(sandbox.program(&["--help"]).env("COLUMNS", "40")).stdout;
    assert!(narrow.contains("\n  work         List what exists only on\n               this machine\n"), "{narrow}");
}

#[test]
fn colours_are_for_those_who_want_them_and_a_closed_pipe_is_no_error() {
    let sandbox = Sandbox::new();
    Run::of(sandbox.program(&["demo"]).env("CLICOLOR_FORCE", "1")).shows("\u{1b}[");
    Run::of(sandbox.program(&["demo"]).env("CLICOLOR_FORCE", "1").env("NO_COLOR", "1")).hides("\u{1b}");
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = sandbox.program(&["sessions"]).stdout(writer).output().unwrap();
    assert_eq!((output.status.code(), output.stderr.len()), (Some(0), 0));
}

#[test]
fn markdown_has_the_verdict_the_claims_and_the_caveats_and_no_transcript() {
    let report = Sandbox::new().afterrun(&["demo", "--format", "markdown"]).stdout;
    for part in ["### ✗ NOT SAFE TO CLOSE", "| Verdict | The agent said | Evidence |", "#### What this cannot prove"]
    {
        assert!(report.contains(part), "{report}");
    }
    assert!(!report.contains("Invoice totals") && !report.contains("git commit -am"), "{report}");
}

#[test]
#[cfg_attr(windows, ignore = "it starts a bash script as a program")]
fn the_action_writes_the_answer_to_the_summary_and_fails_with_it() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("app");
    repo.afterrun(&["receipt", "-o", "../r.json"]).exits(0);
    let act = |artifacts: &str| {
        let mut script = sandbox.command(concat!(env!("CARGO_MANIFEST_DIR"), "/.github/verify"));
        let program = std::path::Path::new(env!("CARGO_BIN_EXE_afterrun")).parent().unwrap();
        script.env("PATH", sandbox.path_variable(program.to_str().unwrap())).current_dir(&repo.path);
        script.env("GITHUB_STEP_SUMMARY", sandbox.path("summary")).env("ALLOWED_SIGNERS", "");
        Run::of(script.env("RECEIPT", "../r.json").env("ARTIFACTS", artifacts))
    };
    act("README.md\nsrc\n").exits(0);
    act("$(touch ran)").exits(1);
    repo.commit("later.txt", "later\n");
    act("").exits(1).shows("NOT THIS CHECKOUT");
    assert!(
        std::fs::read_to_string(sandbox.path("summary")).unwrap().contains("DOES NOT HOLD")
            && !repo.path.join("ran").exists()
    );
}
