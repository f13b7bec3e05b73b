//! `afterrun work --worktree`.

use super::{kinds, script};
use crate::support::Sandbox;

#[test]
fn only_what_the_folder_holds_is_judged() {
    let elsewhere = "change old; echo x > untracked; git worktree add ../dirty; echo x > ../dirty/new";
    for (commands, risks) in [
        ("change a", &[][..]),
        ("git switch --detach", &[]),
        ("git switch --detach; change a; git push origin HEAD:refs/heads/sent", &[]),
        ("echo x > README.md; git stash", &[]),
        ("echo x > new", &["untracked"]),
        ("git update-index --assume-unchanged README.md; echo x > README.md", &["hidden_change"]),
        ("git switch --detach; change a", &["unpushed_commit"]),
        ("change a; git update-ref refs/worktree/kept HEAD; git reset --hard HEAD~", &["unpushed_commit"]),
        ("git bisect start", &["operation_in_progress"]),
        ("git init vendor/lib; cd vendor/lib; change a", &["nested_repo"]),
        ("git worktree add build/inner", &[]),
        ("git worktree add build/inner; echo x > build/inner/new", &["worktree"]),
    ] {
        let sandbox = Sandbox::new();
        let repo = sandbox.pushed("work");
        script(&repo, &format!("{elsewhere}; git worktree add ../try; cd ../try; {commands}"));
        let run = repo.afterrun(&["work", "--worktree", "../try", "--json"]);
        assert_eq!(kinds(&run.json()["risks"]), risks, "{commands}");
        run.exits(i32::from(!risks.is_empty()));
    }
}

#[test]
fn it_names_ignored_files_and_the_state_of_the_branch() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("work");
    script(&repo, "git worktree add ../try; cd ../try; change a; echo x > .env");
    let ask = || sandbox.repo("try").afterrun(&["work", "--worktree"]);
    ask().exits(0).shows("can be removed, if").shows(".env").shows("try is not pushed").hides("Safe");
    repo.git(&["push", "origin", "try"]);
    ask().exits(0).shows("try is pushed");
}

#[test]
fn the_main_worktree_takes_everything_with_it() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("work");
    repo.afterrun(&["work", "--worktree"]).exits(0).shows("can be removed").hides("Safe");
    repo.afterrun(&["work", "--worktree", "--offline"]).exits(3);
    script(&repo, "feature; git switch main");
    repo.afterrun(&["work", "--set-aside", "feature"]).exits(0);
    repo.afterrun(&["work", "--worktree"]).exits(1).shows("DO NOT REMOVE").shows("feature");
}
