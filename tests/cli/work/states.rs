//! The verdict and the risks of many states, each reached from a repository that was all pushed. Each state at
//! risk is also saved and restored.

use super::{kinds, report, script};
use crate::support::Sandbox;

fn check(commands: &str, verdict: &str, risks: &[&str]) {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("work");
    script(&repo, commands);
    let report = report(&repo);
    assert_eq!((report["verdict"].as_str().unwrap(), &*kinds(&report["risks"])), (verdict, risks), "{report:#}");
    if verdict == "at_risk" {
        crate::rescue::round_trip(&repo);
    }
}

macro_rules! states {
    ($verdict:ident: $($(#[$attribute:meta])* $name:ident [$($risk:ident)*] $commands:literal)*) => {
        mod $verdict {
            $(#[test]
            $(#[$attribute])*
            fn $name() {
                super::check($commands, stringify!($verdict), &[$(stringify!($risk)),*]);
            })*
        }
    };
}

states! { shipped:
    clean [] "true"
    ignored_files [] "echo x > .env"
    pushed_under_another_name [] "change a; git push origin main:agent/fix"
    pushed_by_url [] "change a; git push ../remotes/work.git main"
    pushed_to_a_fork [] "feature; git init --bare ../fork; git remote add fork ../fork; git push fork feature"
    pushed_to_a_push_url []
        "feature; git init --bare ../fork; git remote set-url --push origin ../fork; \
         git push origin feature"
    behind_an_unfetched_tip [] "elsewhere; change a; git push"
    squash_merged [] "feature; git push origin feature; squash"
    squash_merged_then_edited_there []
        "feature; git push origin feature; squash; cd ../teammate; change src/app.py; git push"
    squash_merged_after_its_context_changed []
        "feature; git push origin feature; (elsewhere; change src/app.py 'one\\ntwo\\nthree\\nfour'); \
         mv ../teammate ../first; git -C ../first push; squash"
    squash_merged_after_merging_main []
        "feature; git switch main; change a; git push; git switch feature; git merge main; change b; \
         git push origin feature; squash"
    squash_merged_with_a_reviewers_commit []
        "feature; change review; git push origin feature; git reset --hard HEAD~; squash"
    rebase_merged []
        "feature; git push origin feature; elsewhere; change b; git cherry-pick main..origin/feature; \
         git push origin main :feature"
    pushed_tags [] "git tag light HEAD~; git tag -am Notes v1; git push --tags"
    shallow_and_behind []
        "elsewhere; rm -rf ../work; git clone --depth 1 file://$PWD/../remotes/work.git ../work; change a; \
         git push"
    partial_sparse_and_behind []
        "elsewhere; rm -rf ../work; git -C ../remotes/work.git config uploadpack.allowFilter true; \
         git clone --sparse --filter=blob:none file://$PWD/../remotes/work.git ../work; change src/app.py; \
         git push"
    line_endings_that_store_the_same []
        "git config core.autocrlf true; rm README.md; git checkout .; echo work > README.md"
    hiding_bits_without_edits []
        "git update-index --assume-unchanged README.md; git update-index --skip-worktree src/app.py"
    modes_that_git_is_told_to_ignore []
        "git config core.fileMode off; git update-index --assume-unchanged README.md; chmod +x README.md"
    clean_inner_repositories [] "submodule; git worktree add ../linked; git clone ../remotes/lib.git vendor/lib"
    uninitialised_submodule [] "submodule; git submodule deinit lib"
    removed_submodule [] "submodule; git rm lib; git commit -m Gone; git push"
    deleted_worktree [] "git worktree add ../linked; rm -r ../linked"
    spare_remote_is_gone [] "git remote add old ../gone"
    empty_marker_named_git [] "mkdir -p build/cache; touch build/cache/.git"
}

states! { unknown:
    remote_is_gone [] "rm -rf ../remotes"
    needed_fork_is_gone []
        "feature; git init --bare ../fork; git remote add fork ../fork; git push fork feature; \
         rm -rf ../fork"
    corrupt_index [] "echo junk > .git/index"
    broken_branch [] "echo junk > .git/refs/heads/broken"
    #[cfg_attr(windows, ignore = "it needs a named pipe among files")]
    fifo_as_ignore_file [] "mkfifo src/.gitignore"
    damaged_inner_repository [] "git init vendor/lib; echo junk > vendor/lib/.git/HEAD"
    locked_worktree_is_away [] "git worktree add --lock ../linked; rm -r ../linked"
    edit_behind_a_filter []
        "git config filter.f.clean cat; change .gitattributes '*.py filter=f'; git push; \
         echo x > src/app.py"
}

states! { at_risk:
    ahead [unpushed_commit] "change a"
    other_branch [unpushed_commit] "feature; git switch main"
    detached_commit [unpushed_commit] "git switch --detach; change a"
    remote_branch_deleted [unpushed_commit]
        "feature; git push origin feature; git -C ../remotes/work.git branch -D feature"
    remote_overwritten [unpushed_commit]
        "feature; git push origin feature; elsewhere; change b; git push -f origin main:feature"
    ahead_of_a_remote_that_is_gone [unpushed_commit] "change a; rm -rf ../remotes"
    squashed_then_reindented [unpushed_commit]
        "feature; git push origin feature; squash; change src/app.py 'one\\n TWO\\nthree'"
    same_edit_landed_on_another_line [unpushed_commit]
        "change a 'x\\n1\\nx'; git push; (elsewhere; change a 'x\\n1\\ny'; git push); change a 'y\\n1\\nx'"
    revert_that_looks_like_an_old_branch [unpushed_commit]
        "git switch -c old; change a; git rm a; change b; git push origin old; git switch main; change a mine; \
         git push; git revert HEAD"
    squashed_but_for_an_odd_name [unpushed_commit]
        "feature; change é; git push origin feature; squash; change é more"
    sha256 [unpushed_commit]
        "rm -rf .git ../remotes/work.git; export GIT_DEFAULT_HASH=sha256; git init --bare ../remotes/work.git; \
         git init; git remote add origin ../remotes/work.git; change a; git push origin main; change b"
    merge_with_its_own_edit [unpushed_commit]
        "git switch -c side; change a; git push origin side; git switch main; \
         git merge --no-ff --no-commit side; change b"
    notes [unpushed_commit] "git notes add -m Reviewed"
    annotated_tag [unpushed_tag] "git tag -am Notes v1"
    lightweight_tag [unpushed_tag] "git tag v1"
    no_remote [no_remote] "git remote remove origin"
    remote_is_this_repository [no_remote] "git remote set-url origin ."
    remote_is_inside [no_remote]
        "git clone --bare . build/copy; git remote set-url origin build/copy; \
         git -C build/copy remote set-url origin $PWD/../remotes/work.git"
    remote_borrows_our_objects [no_remote] "git clone --bare --shared . ../copy; git remote set-url origin ../copy"
    stash [stash] "echo x > README.md; git stash"
    staged_then_reverted [modified staged] "echo x > README.md; git add -A; echo work > README.md"
    intent_to_add [modified] "touch a; git add -N a"
    #[cfg_attr(windows, ignore = "files have no modes")]
    mode_only [modified] "chmod +x README.md"
    #[cfg_attr(windows, ignore = "Windows refuses such a name")]
    odd_names [modified untracked] "change 'a\n\"b'; git push; echo x > 'a\n\"b'; touch ./-rf"
    untracked_hidden_by_config [untracked] "git config status.showUntrackedFiles no; touch a"
    assume_unchanged [hidden_change] "git update-index --assume-unchanged README.md; echo x > README.md"
    skip_worktree [hidden_change] "git update-index --skip-worktree README.md; echo x > README.md"
    paused_rebase [operation_in_progress] "echo x > README.md; git rebase --autostash --exec false HEAD~ || true"
    paused_merge [operation_in_progress]
        "feature; git push origin feature; git switch main; \
         git merge --no-commit --no-ff -s ours feature"
    paused_cherry_pick [operation_in_progress] "git cherry-pick HEAD || true"
    paused_am [operation_in_progress] "git format-patch -1 --stdout | git am || true"
    bisect [operation_in_progress] "git bisect start"
    dirty_worktree_inside [worktree] "git worktree add build/agent; touch build/agent/a"
    commit_of_a_deleted_worktree [worktree]
        "git worktree add --detach ../linked; cd ../linked; change a; rm -r ../linked"
    dirty_ignored_submodule [submodule] "submodule; git config submodule.lib.ignore all; touch lib/a"
    submodule_commit_named_earlier [submodule]
        "submodule; (cd lib; change a); git commit -am Up; git -C lib reset --hard HEAD~; \
         git commit -am Back; git push"
    commit_of_an_uninitialised_submodule [submodule]
        "submodule; (cd lib; git switch -c side; change a; git switch main); git submodule deinit lib"
    files_in_an_uninitialised_submodule [submodule] "submodule; git submodule deinit lib; touch lib/a"
    clone_in_an_ignored_folder [nested_repo]
        "git clone ../remotes/work.git vendor/deep/lib; cd vendor/deep/lib; change a"
    repository_in_a_tracked_folder [nested_repo] "cd src; git init; git add -A; git commit -m Inner"
    repository_pushed_as_a_pointer [nested_repo] "git init site; (cd site; change a); change b; git push"
    commit_hidden_by_a_replacement [unpushed_commit]
        "change a; git replace --graft HEAD HEAD~2; git push origin 'refs/replace/*:refs/replace/*'"
}

#[test]
#[ignore = "needs git 2.45 or later; .ci/run runs it"]
fn a_stash_is_found_in_a_reftable() {
    let clone = "rm -rf .git; git clone -n --ref-format=reftable ../remotes/work.git ../new; mv ../new/.git .";
    check(&format!("{clone}; test -d .git/reftable; git reset; echo x > README.md; git stash"), "at_risk", &["stash"]);
}

#[test]
#[cfg(unix)]
fn a_folder_that_cannot_be_read_is_never_clean() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("work");
    script(&repo, "mkdir closed; touch closed/a; chmod 0 closed");
    let run = crate::support::Run::of(sandbox.unprivileged_program(&["work"]).current_dir(&repo.path));
    script(&repo, "chmod 700 closed");
    run.exits(3).shows("closed");
}
