//! How much history a rescue holds, and what comes back when the rest is gone.

use std::fs;

use super::{assert_restores, pushed_far, state};
use crate::support::{Repo, Sandbox, remove_folder};
use crate::work::script;

/// Bytes that do not compress.
fn noise(length: usize) -> Vec<u8> {
    let step = |seed: &u64| Some(seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1));
    std::iter::successors(Some(1), step).map(|seed| seed.to_be_bytes()[0]).take(length).collect()
}

fn size(repo: &Repo, args: &[&str]) -> u64 {
    repo.afterrun(&[&["save", "--json", "-o"], args].concat()).exits(0).json()["bytes"].as_u64().unwrap()
}

#[test]
fn it_is_whole_unless_the_repository_is_large() {
    let sandbox = Sandbox::new();
    let repo = pushed_far(&sandbox);
    repo.write("big.bin", noise(300_000));
    script(&repo, "change a; git push; change b");
    assert!(size(&repo, &["../whole.bundle"]) > 300_000);
    fs::File::create(repo.path.join(".git/objects/info/filler")).unwrap().set_len(60 << 20).unwrap();
    assert!(size(&repo, &["../thin.bundle"]) < 5000 && size(&repo, &["../full.bundle", "--full"]) > 300_000);
    let wanted = state(&sandbox, &repo.path, true);
    fs::rename(sandbox.path("remotes"), sandbox.path("moved")).unwrap();
    assert!(size(&repo, &["../silent.bundle"]) > 300_000);
    for name in ["whole", "full", "silent"] {
        assert_restores(&sandbox, &format!("{name}.bundle"), name, &wanted);
    }
    sandbox.afterrun(&["restore", "thin.bundle", "part"]).exits(1).shows("--from URL");
    sandbox.afterrun(&["restore", "thin.bundle", "all", "--from", "moved/work.git"]).exits(0);
}

#[test]
fn it_builds_neither_on_a_feature_branch_nor_on_a_remote_on_this_disk() {
    let squash = "git merge --squash feature; git commit -m All; git push origin main :feature; \
        git -C ../remotes/work.git gc --prune=now";
    for (is_far, loss) in [(true, squash), (false, "rm -r ../remotes")] {
        let sandbox = Sandbox::new();
        let repo = if is_far { pushed_far(&sandbox) } else { sandbox.pushed("work") };
        script(&repo, "feature; git push origin feature; git switch main; echo new > notes.md");
        let wanted = state(&sandbox, &repo.path, true);
        size(&repo, &["../work.bundle", "--thin"]);
        script(&repo, loss);
        assert_restores(&sandbox, "work.bundle", "new", &wanted);
    }
}

#[test]
fn without_its_base_it_gives_back_all_that_it_holds_and_names_the_rest() {
    let sandbox = Sandbox::new();
    let repo = pushed_far(&sandbox);
    let work = "git switch -c side; change one.txt; git tag -am First v1; change two.txt; echo stashed > one.txt; git stash; \
        git worktree add --detach ../second main; echo there > ../second/there.txt; \
        echo staged > staged.txt; git add staged.txt; echo edited > README.md; echo new > notes.md";
    script(&repo, work);
    size(&repo, &["../work.bundle", "--thin"]);
    script(&repo, "rm -rf ../remotes ../second ../work");
    let run = sandbox.afterrun(&["restore", "work.bundle", "new"]);
    run.exits(1).shows("RESTORED ALL BUT").shows("src").shows("refs/heads/main").shows("rescued-stash-0");
    let new = sandbox.repo("new");
    assert_eq!(new.git(&["status", "--short", "--branch"]), "## side\nA  staged.txt\n?? README.md\n?? notes.md");
    assert_eq!(new.git(&["log", "--format=%s"]), "Change two.txt\nChange one.txt");
    assert_eq!([new.git(&["show", "rescued-stash-0:one.txt"]), new.git(&["show", "v1:one.txt"])], ["stashed", "new"]);
    assert_eq!(fs::read_to_string(sandbox.path("new.worktrees/second/there.txt")).unwrap(), "there\n");
    script(&new, "git fsck --full; git gc --prune=now; git commit -m Onward");
}

#[test]
fn an_operation_that_lost_its_base_leaves_its_files_and_its_autostash() {
    let sandbox = Sandbox::new();
    let repo = pushed_far(&sandbox);
    let work = "feature; git switch main; change src/app.py other; git switch feature; echo draft > README.md; \
        ! git rebase --autostash main";
    script(&repo, work);
    size(&repo, &["../work.bundle", "--thin"]);
    remove_folder(sandbox.path("remotes"));
    sandbox.afterrun(&["restore", "work.bundle", "new"]).exits(1).shows("the unfinished operation");
    let new = sandbox.repo("new");
    assert!(fs::read_to_string(new.path.join("src/app.py")).unwrap().contains("<<<<<<<"));
    assert!(new.git(&["log", "--branches", "-m", "-p"]).contains("+draft"));
}
