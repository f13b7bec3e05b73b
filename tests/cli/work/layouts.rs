//! Repositories that are laid out so that plain git misleads.

use serde_json::Value;

use super::{kinds, report, script};
use crate::support::{Repo, Sandbox};

fn after(commands: &str) -> Value {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("work");
    script(&repo, commands);
    report(&repo)
}

#[test]
fn a_stray_setting_hides_no_file() {
    for setting in [
        "git config core.bare true",
        "git config core.worktree $PWD/../gone",
        "git clone -q ../remotes/work.git ../other; git config core.worktree $PWD/../other",
        "git worktree add ../other; git config core.worktree $PWD/../other",
        "git worktree add ../other; git config extensions.worktreeConfig true; git config core.bare true",
    ] {
        assert_eq!(after(setting)["verdict"], "shipped", "{setting}");
        let report = after(&format!("echo edit > README.md; echo new > notes; {setting}"));
        assert_eq!(kinds(&report["risks"]), ["modified", "untracked"], "{setting}");
    }
}

#[test]
fn files_that_git_is_told_not_to_see_are_a_doubt() {
    let copied = "mkdir ../copy; cp -r .gitignore * ../copy; git config core.worktree $PWD/../copy";
    for commands in [&format!("{copied}; echo new > notes"), "rm .git/index; git config core.bare true"] {
        assert_eq!(after(commands)["verdict"], "unknown", "{commands}");
    }
    let moved = format!("{copied}; rm -r .gitignore *");
    assert_eq!(after(&moved)["verdict"], "shipped");
    assert_eq!(after(&format!("{moved}; echo new > ../copy/notes"))["verdict"], "at_risk");
}

#[test]
fn a_repository_beside_the_worktrees_of_a_bare_one_is_judged() {
    let layout = "rm -rf .git .gitignore *; git clone -q --bare ../remotes/work.git .bare; \
                  echo 'gitdir: ./.bare' > .git; git worktree add main main; echo x > .envrc";
    assert_eq!(after(layout)["verdict"], "shipped");
    assert_eq!(kinds(&after(&format!("{layout}; git init spike; cd spike; change a"))["risks"]), ["nested_repo"]);
}

#[test]
fn a_shallow_fetch_does_not_put_pushed_commits_at_risk() {
    let shallow_clone = "cd ..; rm -rf work; git clone -q --depth 1 file://$PWD/remotes/work.git; cd work";
    let moved_on = "(elsewhere; change a; change b; git push); git fetch --depth 1";
    for start in ["true", shallow_clone] {
        let sandbox = Sandbox::new();
        let repo = sandbox.pushed("work");
        script(&repo, &format!("{start}; {moved_on}"));
        assert_eq!(report(&repo)["verdict"], "shipped", "{start}");
        repo.afterrun(&["work", "--offline"]).exits(3).shows("shallow fetch");
        repo.commit("ours", "new");
        assert_eq!(report(&repo)["risks"][0]["commits"].as_array().unwrap().len(), 1, "{start}");
    }
    let squashed = "feature; git push origin feature; squash; git -C ../teammate commit --allow-empty -m More; \
                    git -C ../teammate push; git fetch --prune --depth 1";
    assert_eq!(after(squashed)["verdict"], "shipped");
}

/// Writes the files in which Jujutsu lists its visible heads.
fn record_heads(repo: &Repo, store: &str, heads: &[&str]) {
    let field = |bytes: Vec<u8>| [vec![0x0a, u8::try_from(bytes.len()).unwrap()], bytes].concat();
    let bytes =
        |id: &str| (0..id.len()).step_by(2).map(|at| u8::from_str_radix(&id[at..at + 2], 16).unwrap()).collect();
    repo.write(format!("{store}/.gitignore"), "/*\n");
    repo.write(format!("{store}/repo/op_heads/heads/aa"), "");
    repo.write(format!("{store}/repo/op_store/operations/aa"), field(bytes("bb")));
    let view: Vec<_> = heads.iter().flat_map(|id| field(bytes(id.trim()))).collect();
    repo.write(format!("{store}/repo/op_store/views/bb"), view);
}

#[test]
fn visible_jujutsu_changes_are_judged() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("work");
    script(&repo, "git switch --detach; change draft; git update-ref refs/jj/keep/a HEAD; git switch main");
    let empty_on = |parent: &str| repo.git(&["commit-tree", "-m", "", "-p", parent, &format!("{parent}^{{tree}}")]);
    record_heads(&repo, ".jj", &[&empty_on("main")]);
    assert_eq!(report(&repo)["verdict"], "shipped");
    record_heads(&repo, ".jj", &[&empty_on("main"), &empty_on("refs/jj/keep/a")]);
    assert_eq!(report(&repo)["risks"][0]["id"], repo.git(&["rev-parse", "refs/jj/keep/a"]).trim());
    repo.write(".jj/repo/op_store/views/bb", "another format");
    assert_eq!(report(&repo)["verdict"], "unknown");
}

#[test]
fn a_jujutsu_workspace_without_git_is_never_shipped() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("work");
    script(&repo, "git clone -q --bare ../remotes/work.git vendor/shop/.jj/repo/store/git");
    record_heads(&repo, "vendor/shop/.jj", &[&repo.git(&["rev-parse", "HEAD"])]);
    for args in [&["work"][..], &["work", "vendor/shop"], &["work", "--recursive", "vendor"]] {
        repo.afterrun(args).exits(3).shows("Jujutsu");
    }
}

#[test]
fn this_machine_under_another_name_is_no_other_machine() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("work");
    let name = sysinfo::System::host_name().unwrap();
    sandbox.write("home/.ssh/config", "Include more/*.conf\nHost far\n  HostName forge.test\n");
    sandbox.write("home/.ssh/more/a.conf", format!("Host box-* !box-far\n  HostName={name}\n"));
    sandbox.write("system/etc/hosts", "127.0.1.1 listed.test\n");
    let short = name.split('.').next().unwrap();
    for (url, place) in [
        (format!("git@{name}:shop.git"), "this_machine"),
        (format!("https://{short}.local/shop.git"), "this_machine"),
        ("ssh://listed.test/shop.git".into(), "this_machine"),
        ("box-a:shop.git".into(), "this_machine"),
        ("https://box-a/shop.git".into(), "another_machine"),
        ("box-far:shop.git".into(), "another_machine"),
        ("far:shop.git".into(), "another_machine"),
    ] {
        repo.git(&["remote", "set-url", "origin", &url]);
        assert_eq!(repo.afterrun(&["work", "--offline", "--json"]).json()["remotes"][0]["place"], place, "{url}");
    }
}
