//! Names and files that could mislead a suggested command, a report or git itself.

use super::{kinds, script};
use crate::support::{Sandbox, Transcript};

#[test]
fn a_suggested_push_moves_no_other_branch() {
    for commands in [
        "git switch -c +main",
        "git update-ref refs/heads/--mirror HEAD; git symbolic-ref HEAD refs/heads/--mirror",
        "git switch -c tag",
        "git switch -c heads/main",
        "git tag v1; git push origin v1; git switch -c v1",
        "git switch -c fix --track origin/main; git config push.default upstream",
        "git switch -c fix; git config remote.origin.push +refs/heads/fix:refs/heads/main",
        "git config remote.--force.url ../remotes/work.git; git remote remove origin; git switch -c fix",
    ] {
        let sandbox = Sandbox::new();
        let repo = sandbox.pushed("work");
        script(&repo, &format!("(elsewhere; change theirs; git push); {commands}; change ours"));
        let their_main = || sandbox.repo("remotes/work.git").git(&["rev-parse", "refs/heads/main"]);
        let before = their_main();
        let report = repo.afterrun(&["work", "--format", "markdown"]).stdout;
        script(&repo, report.split('`').find(|piece| piece.starts_with("git push")).unwrap());
        assert_eq!(their_main(), before, "{commands}");
        repo.afterrun(&["work"]).exits(0);
    }
}

#[test]
#[cfg_attr(windows, ignore = "Windows refuses such a name")]
fn a_name_cannot_begin_a_line() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("work");
    let name = "x\nForged: all is well";
    repo.write(name, "new");
    let transcript = Transcript::new(&repo.path).prompt("Go").shell(&format!("echo '{name}'"), "", 0).save(&sandbox);
    let missing = format!("{name}/missing");
    for args in [&["work"][..], &["work", "--format", "markdown"], &["work", &missing], &["work", "--timeout", name]] {
        let run = repo.afterrun(args);
        let output = run.stdout + &run.stderr;
        assert!(output.contains("\\nForged"), "{output}");
        assert!(!output.lines().any(|line| line.trim_start().starts_with("Forged")), "{output}");
    }
    repo.afterrun(&["sessions", transcript.to_str().unwrap()]).shows("> Forged");
}

#[test]
#[cfg_attr(windows, ignore = "it needs a named pipe among files")]
fn a_pipe_in_place_of_a_file_hangs_nothing() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("work");
    script(
        &repo,
        "change package-lock.json; git push; for f in README.md package-lock.json; do rm $f; mkfifo $f; done",
    );
    assert_eq!(kinds(&repo.afterrun(&["work", "--json"]).json()["risks"]), ["modified"]);
    repo.afterrun(&["receipt"]).exits(3).shows("not a regular file");
    repo.afterrun(&["run", "--", "true"]).exits(0);
}
