//! Advisories leave the verdict alone, unless `--strict` is given.

use super::{kinds, report, script};
use crate::support::Sandbox;

#[test]
fn each_state_gets_its_advisory() {
    for (commands, advisory) in [
        ("mkdir node_modules; touch node_modules/a .env", "ignored_env"),
        ("mkdir build; touch build/report.html", "ignored_files"),
        ("git commit --amend -m Reworded; git push -f", "reflog_only"),
        ("git worktree add ../linked; touch ../linked/.env", "ignored_env"),
        ("git update-ref refs/jj/keep/a $(git commit-tree -m Draft HEAD^{tree})", "kept_by_tool"),
        ("git clone ../remotes/work.git site; change a; git push", "undeclared_submodule"),
        ("git switch --detach", "detached_head"),
        ("elsewhere; change a; git push", "behind"),
        ("git remote add old ../gone", "remote_unreachable"),
        ("git worktree add ../linked; rm -r ../linked", "missing_worktree"),
        ("feature; git push origin feature; squash", "merged_under_other_ids"),
        ("git -c user.email=root@box.localdomain commit --allow-empty -m A", "identity"),
        ("git commit --allow-empty -m A --author 'A <a@example.invalid>'", "identity"),
    ] {
        let sandbox = Sandbox::new();
        let repo = sandbox.pushed("work");
        script(&repo, commands);
        let report = report(&repo);
        let mut found = kinds(&report["advisories"]);
        found.retain(|kind| *kind != "local_remote");
        assert_eq!(found, [advisory], "{commands}");
    }
}

#[test]
fn caches_and_installed_packages_are_no_news() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("work");
    repo.write(".git/info/exclude", "*");
    for file in ["target/debug/app", "node_modules/a/b.js", "src/__pycache__/a.pyc", "py312/pyvenv.cfg"] {
        repo.write(file, "");
    }
    assert_eq!(kinds(&report(&repo)["advisories"]), ["local_remote"]);
}

#[test]
fn the_suggested_push_is_one_that_the_remote_accepts() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("work");
    script(&repo, "change a; elsewhere; change b; git push");
    let refspec = format!("main:main-{}", repo.git(&["rev-parse", "--short=7", "HEAD"]));
    repo.afterrun(&["work"]).exits(1).shows(&format!("git push origin {refspec}"));
    repo.git(&["push", "origin", &refspec]);
    repo.afterrun(&["work"]).exits(0);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs /proc")]
fn a_process_in_the_folder_is_named() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("work");
    let mut server = sandbox.command("sleep").arg("600").current_dir(repo.path.join("src")).spawn().unwrap();
    let run = repo.afterrun(&["work"]);
    server.kill().unwrap();
    server.wait().unwrap();
    run.exits(0).shows(&format!("sleep (pid {})", server.id()));
}

#[test]
fn only_another_machine_is_called_safe() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("work");
    repo.afterrun(&["work"]).exits(0).shows("same disk").hides("Safe");
    repo.afterrun(&["work", "--strict"]).exits(1);

    // The user's "SSH" runs the command here.
    repo.git(&["config", "--global", "ssh.variant", "simple"]);
    repo.git(&["config", "--global", "core.sshCommand", r#"f() { sh -c "$2"; }; f"#]);
    repo.git(&["remote", "add", "far", &format!("example.invalid:{}", sandbox.bare("far"))]);
    repo.afterrun(&["work"]).exits(0).hides("Safe");
    repo.git(&["push", "far", "main"]);
    repo.afterrun(&["work"]).exits(0).shows("Safe to close");

    repo.git(&["remote", "remove", "origin"]);
    assert_eq!(
        repo.afterrun(&["work", "--strict"]).exits(0).stdout.trim().lines().filter(|l| !l.is_empty()).count(),
        2
    );
}
