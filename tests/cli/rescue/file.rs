//! A rescue as a file.

use std::fs;

use super::round_trip;
use crate::support::{Run, Sandbox, Transcript, assert_mode, for_sh, remove_folder};
use crate::work::script;

#[test]
fn a_rebase_can_be_finished_with_its_autostash_and_without_its_exec_lines() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("work");
    let commands = "feature; change last.txt; git switch main; change src/app.py other; git switch feature; \
        echo draft >> README.md; ! git rebase --autostash --exec 'touch ../ran' main; rm ../ran";
    script(&repo, commands);
    repo.afterrun(&["save", "-o", "../work.bundle"]).exits(0).shows("NOT SAFE YET");
    assert_mode(sandbox.path("work.bundle"), 0o600);
    remove_folder(&repo.path);
    sandbox.afterrun(&["restore", "work.bundle", "new"]).exits(0).shows("exec touch ../ran");
    let new = sandbox.repo("new");
    script(&new, "echo resolved > src/app.py; git add src; git rebase --continue");
    assert_eq!(new.git(&["status", "--short", "--branch"]), "## feature\n M README.md");
    assert!(new.path.join("last.txt").exists() && !sandbox.path("ran").exists());
}

#[track_caller]
fn comes_back(commands: &str) {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("work");
    script(&repo, commands);
    round_trip(&repo);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "other systems refuse such a name")]
fn a_name_that_is_not_utf8_comes_back() {
    comes_back("echo a > \"$(printf 'caf\\351\\n.txt')\"");
}

#[test]
#[cfg_attr(windows, ignore = "its sh makes no links")]
fn a_link_that_leads_nowhere_comes_back() {
    comes_back("ln -s nowhere link");
}

#[test]
fn odd_files_and_a_sparse_sha256_or_shallow_repository_come_back() {
    let states = [
        "printf 'a\\r\\n' > crlf.txt; echo '* text' > .gitattributes; \
         rm README.md; mkdir README.md; echo x > README.md/a; rm -r src; echo file > src; chmod 400 src",
        "git switch -c f; git clone --bare . ../s.git; git submodule add \"$PWD/../s.git\" s; git commit -m S; echo x > s/new; git switch main",
        "git sparse-checkout set --no-cone /src; echo edit > src/app.py",
        "git tag blob HEAD:README.md; git tag tree HEAD^{tree}; git tag -am one v1; git tag -am two v2 v1",
        "cd ..; rm -rf work; git clone --depth 1 file://$PWD/remotes/work.git work; cd work; change a",
        "cd ..; rm -rf work; git clone --depth 1 file://$PWD/remotes/work.git work; cd work; change a; rm -r ../remotes",
        "cd ..; rm -rf work; git init --object-format=sha256 work; cd work; change a; ln -s a b",
        "git worktree add -b one tries/one; git worktree add --detach ../two; echo x > tries/one/a; cd ../two; change b",
    ];
    states.into_iter().for_each(comes_back);
}

#[test]
fn it_streams_and_opens_with_plain_git_as_the_manual_says() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("work");
    script(&repo, "feature; echo stashed > README.md; git stash; echo new > new.txt");
    let streamed = sandbox.program(&["save", "-o", "-"]).current_dir(&repo.path).output().unwrap();
    assert!(String::from_utf8_lossy(&streamed.stderr).contains("Saved to standard output"));
    sandbox.write("work.bundle", &streamed.stdout);
    Run::with_input(&mut sandbox.program(&["restore", "-", "new"]), &streamed.stdout).exits(0);
    let plain = "elsewhere; git bundle verify ../work.bundle; \
        git fetch ../work.bundle 'refs/rescue/*:refs/rescue/*' 'refs/heads/*:refs/remotes/rescued/*'; \
        rescue=$(git for-each-ref --format='%(refname)' refs/rescue); git switch --detach $rescue^; git reset HEAD~2; \
        git show $rescue:rescue.json | grep $(git -C ../work rev-parse stash)";
    script(&repo, plain);
    let clone = sandbox.repo("teammate");
    assert_eq!(clone.git(&["status", "--short"]), "?? new.txt");
    assert_eq!(clone.git(&["rev-parse", "HEAD"]), clone.git(&["rev-parse", "rescued/feature"]));
}

#[test]
fn a_file_over_the_cap_or_with_an_unsafe_name_is_named_and_the_rest_is_saved() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("work");
    repo.write("big.bin", vec![0; 2 << 20]);
    repo.write("small.txt", "x");
    repo.write("git~1", "x");
    let run = repo.afterrun(&["save", "-o", "../work.bundle", "--max-file-size", "1"]);
    run.exits(1).shows("SAVED ALL BUT 2 THINGS").shows("big.bin").shows("raise --max-file-size");
    sandbox.afterrun(&["restore", "work.bundle", "new"]).exits(0);
    assert_eq!(sandbox.repo("new").git(&["status", "--short"]), "?? small.txt");
}

#[test]
fn the_suggested_copy_matches_the_newest_rescue_and_no_other() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("work");
    repo.afterrun(&["save"]).exits(0);
    let screen = repo.afterrun(&["save"]).stdout;
    let pattern = screen.split_once("scp 'THIS_MACHINE:").unwrap().1.split_once('\'').unwrap().0;
    let name = screen.split_once("afterrun restore ").unwrap().1.split_once(' ').unwrap().0;
    script(&repo, &format!("mkdir ../copied; cp {pattern} ../copied; test \"$(ls ../copied)\" = {name}"));
}

#[test]
fn it_replaces_a_bundle_when_told_to_and_never_another_file() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("work");
    repo.afterrun(&["save", "-o", "README.md", "--yes"]).exits(2).shows("is no bundle");
    repo.afterrun(&["save", "-o", "../work.bundle"]).exits(0);
    repo.afterrun(&["save", "-o", "../work.bundle"]).exits(2).shows("add --yes");
    repo.afterrun(&["save", "-o", "../work.bundle", "--yes"]).exits(0);
}

#[test]
fn it_offers_what_the_session_wrote_and_adds_a_scrubbed_transcript() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("work");
    let token = format!("dop_v1_{}", "3f9c1b7e5a2d8046".repeat(4));
    repo.write("build/report.csv", "a,b\n");
    repo.write("build/run.log", "ran\n");
    let notes = sandbox.write("notes/plan.md", "plan\n");
    let session = Transcript::new(&repo.path).edit("build/run.log").shell("env", &format!("KEY={token}"), 0);
    session.save(&sandbox);
    repo.afterrun(&["save"]).exits(0).shows("afterrun save --include build/run.log");
    let args = ["save", "-o", "../work.bundle", "--include", "build", "--include", "../notes", "--with-session"];
    repo.afterrun(&args).exits(0).hides("--include");
    sandbox.afterrun(&["restore", "work.bundle", "new"]).exits(0).shows(".git/rescued/outside");
    let read = |path: String| fs::read_to_string(sandbox.path("new").join(path)).unwrap();
    assert_eq!(read("build/report.csv".into()), "a,b\n");
    assert_eq!(read(format!(".git/rescued/outside/{}", for_sh(notes).replace(':', ""))), "plan\n");
    let transcript = read(format!(".git/rescued/session/{}.jsonl", session.id));
    assert!(transcript.contains("Please fix") && !transcript.contains(&token[7..]));
    remove_folder(sandbox.path("home/.claude"));
    assert_eq!(sandbox.repo("new").afterrun(&["claims", "--json"]).json()["session"]["id"], session.id);
}

/// Users keep rescues, so this file is never regenerated.
#[test]
fn the_first_format_still_opens() {
    let sandbox = Sandbox::new();
    sandbox.write("v1.bundle", include_bytes!("rescue-v1.bundle"));
    sandbox.afterrun(&["restore", "v1.bundle", "new"]).exits(0);
    let new = sandbox.repo("new");
    assert_eq!(new.git(&["status", "--short"]), "UU a\nA  staged\n?? inner/\n?? new");
    assert_eq!(
        [new.git(&["tag", "-n"]), new.git(&["stash", "list"])],
        ["v1              First", "stash@{0}: On main: draft"]
    );
    assert_eq!(sandbox.repo("new.worktrees/second").git(&["status", "--short"]), "?? there");
    assert_eq!(sandbox.repo("new/inner").git(&["log", "--format=%s"]), "Inner");
}

#[test]
fn the_second_format_still_opens() {
    let sandbox = Sandbox::new();
    sandbox.write("v2.bundle", include_bytes!("rescue-v2.bundle"));
    sandbox.afterrun(&["restore", "v2.bundle", "new"]).exits(0);
    assert_eq!(fs::read_to_string(sandbox.path("new/analysis.md")).unwrap(), "Findings\n");
    assert!(!sandbox.path("new/.git").exists());
    assert_eq!(sandbox.repo("new.repositories/api").git(&["log", "--format=%s"]), "Use it");
}
