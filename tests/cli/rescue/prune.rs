//! Listing and pruning rescues.

use crate::support::{Repo, Sandbox, remove_folder};
use crate::work::script;

/// Why each is kept, sorted. A spare one has no reason.
fn reasons(repo: &Repo) -> Vec<String> {
    let listed = repo.afterrun(&["save", "--list", "--json"]).exits(0).json();
    let rescues = listed["rescues"].as_array().unwrap().iter();
    let mut reasons: Vec<_> = rescues.map(|it| it["why_keep"].as_str().unwrap_or_default().to_owned()).collect();
    reasons.sort();
    reasons
}

#[test]
fn only_a_rescue_whose_content_is_elsewhere_goes_unless_it_is_named() {
    for save in [&["save"][..], &["save", "--push", "--yes"]] {
        let sandbox = Sandbox::new();
        let repo = sandbox.pushed("work");
        repo.write("draft.md", "abandoned\n");
        repo.afterrun(save).exits(0);
        repo.write("draft.md", "kept\n");
        repo.afterrun(save).exits(0);
        assert_eq!(reasons(&repo), ["it alone holds 1 file"; 2]);
        script(&repo, "change a; change draft.md later; git push");
        assert_eq!(reasons(&repo), ["", "it alone holds 1 file"]);

        repo.afterrun(&["save", "--prune"]).exits(1).shows("This would remove 1 rescue").shows("Add --yes");
        assert_eq!(reasons(&repo).len(), 2);
        repo.afterrun(&["save", "--prune", "--yes"]).exits(0).shows("Removed 1 rescue");
        let left = repo.afterrun(&["save", "--prune", "--yes", "--json"]).exits(0).json()["rescues"][0].clone();
        repo.afterrun(&["restore", left["source"].as_str().unwrap(), "../new"]).exits(0);
        assert_eq!(std::fs::read_to_string(sandbox.path("new/draft.md")).unwrap(), "abandoned\n");
        repo.afterrun(&["save", "--prune", "nonesuch", "--yes"]).exits(2).shows("there is no rescue");
        repo.afterrun(&["save", "--prune", left["name"].as_str().unwrap(), "--yes"]).exits(0);
        assert!(reasons(&repo).is_empty());
    }
}

#[test]
fn of_two_copies_one_stays_and_a_local_commit_is_no_copy_of_a_pushed_one() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("work");
    script(&repo, "change a");
    repo.afterrun(&["save", "--push", "--yes"]).exits(0);
    repo.afterrun(&["save", "--push", "--yes", "--as-branch"]).exits(0);
    repo.afterrun(&["save", "--prune", "--yes"]).exits(0).shows("Removed 1 rescue");
    assert_eq!(reasons(&repo), ["it alone holds 1 commit and 1 file"]);
    repo.afterrun(&["work"]).exits(0);
}

#[test]
fn a_fresh_clone_mentions_a_rescue_and_a_silent_remote_is_a_doubt() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("work");
    repo.write("new.txt", "x");
    repo.afterrun(&["save", "--push", "--yes"]).exits(0);
    repo.afterrun(&["work"]).hides("save --list");
    script(&repo, "elsewhere");
    sandbox.repo("teammate").afterrun(&["work"]).exits(0).shows("save --list").shows("origin#refs/rescue/");
    remove_folder(sandbox.path("remotes"));
    repo.afterrun(&["save", "--list"]).exits(3).shows("origin did not answer");
}

#[test]
fn a_rename_is_worth_keeping_until_it_is_committed() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("work");
    script(&repo, "mv README.md OLD.md");
    repo.afterrun(&["save"]).exits(0);
    assert_eq!(reasons(&repo), ["it alone holds 2 changes"]);
    script(&repo, "change a");
    assert_eq!(reasons(&repo), [""]);
}
