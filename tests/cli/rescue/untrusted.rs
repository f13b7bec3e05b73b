//! Rescues that are damaged, or made to do harm.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use serde_json::{Value, json};

use crate::support::{Repo, Run, Sandbox, remove_folder, symlink};
use crate::work::script;

fn names(sandbox: &Sandbox) -> Vec<String> {
    let mut names: Vec<_> =
        sandbox.path("").read_dir().unwrap().map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn a_damaged_file_or_a_used_folder_gets_a_clear_error_and_leaves_nothing() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("work");
    script(&repo, "change a; git bundle create ../plain.bundle main");
    repo.afterrun(&["save", "-o", "../work.bundle"]).exits(0);
    let whole = fs::read(sandbox.path("work.bundle")).unwrap();
    let mut flipped = whole.clone();
    flipped[whole.len() - 200] ^= 1;
    let cases = [
        (&whole[..whole.len() - 30], "cut off or corrupt"),
        (&whole[..40], "cut off"),
        (&flipped, "corrupt"),
        (b"", "not a git bundle"),
    ];
    for (bytes, message) in cases {
        sandbox.write("bad.bundle", bytes);
        let before = names(&sandbox);
        sandbox.afterrun(&["restore", "bad.bundle", "new/deeper"]).exits(2).shows(message);
        assert_eq!(names(&sandbox), before);
    }
    sandbox.afterrun(&["restore", "plain.bundle", "new"]).exits(2).shows("not a rescue");
    sandbox.afterrun(&["restore", "work.bundle", "work"]).exits(2).shows("is not empty");
    fs::create_dir(sandbox.path("empty")).unwrap();
    sandbox.repo("empty").afterrun(&["restore", "../work.bundle", ".", "--yes"]).exits(0);
    assert_eq!(sandbox.repo("empty").git(&["status", "--short"]), "");
}

#[test]
fn a_token_in_the_url_of_a_remote_that_refuses_it_stays_hidden() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://opensesame@{}/a.git", server.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut caller in server.incoming().flatten() {
            BufReader::new(&caller).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).for_each(drop);
            let _ = caller.write_all(b"HTTP/1.0 401 Unauthorized\r\nWWW-Authenticate: Basic realm=\"git\"\r\n\r\n");
        }
    });
    let sandbox = Sandbox::new();
    sandbox.afterrun(&["restore", &url, "new"]).exits(2).shows("cannot read").hides("opensesame");
    super::pushed_far(&sandbox).afterrun(&["save", "--thin", "-o", "../work.bundle"]).exits(0);
    remove_folder(sandbox.path("remotes"));
    sandbox
        .afterrun(&["restore", "work.bundle", "new", "--from", &url])
        .exits(1)
        .shows("builds on")
        .hides("opensesame");
}

/// Restores a rescue of `repo` whose manifest was edited, and to whose tree files were added.
fn restore_forged(repo: &Repo, edit: impl Fn(&mut Value), files: &[(&str, &str)]) -> Run {
    let sandbox = repo.sandbox;
    ["forge", "new"].iter().for_each(|folder| remove_folder(sandbox.path(folder)));
    repo.afterrun(&["save", "--full", "--yes", "-o", "../work.bundle"]).exits(0);
    sandbox.repo("").git(&["init", "--bare", "forge"]);
    let forge = sandbox.repo("forge");
    forge.git(&["fetch", "../work.bundle", "refs/rescue/*:refs/rescue/*"]);
    let name = forge.git(&["for-each-ref", "--format=%(refname)"]);
    let mut manifest: Value = serde_json::from_str(&forge.git(&["show", &format!("{name}:rescue.json")])).unwrap();
    edit(&mut manifest);
    let manifest = manifest.to_string();
    let mut stream = format!("commit {name}\ncommitter t <t@example.invalid> 0 +0000\ndata 0\nfrom {name}^0\n");
    for (path, content) in files.iter().chain([&("rescue.json", manifest.as_str())]) {
        stream += &format!("M 100755 inline {path}\ndata {}\n{content}\n", content.len());
    }
    Run::with_input(sandbox.command("git").current_dir(&forge.path).arg("fast-import"), stream.as_bytes()).exits(0);
    forge.git(&["bundle", "create", "../forged.bundle", &name]);
    sandbox.afterrun(&["restore", "forged.bundle", "new"])
}

#[test]
fn no_hook_setting_or_strategy_in_it_takes_effect() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("work");
    let ran = format!("touch {}", sandbox.path("ran").display());
    let edit = |manifest: &mut Value| {
        let helper = format!("ext::sh -c {}", ran.replace(' ', "% "));
        manifest["settings"] =
            json!([["core.fsmonitor", ran], ["remote.origin.uploadpack", ran], ["remote.origin.url", helper]]);
        (manifest["base_remotes"], manifest["is_partial"]) = (json!([helper]), json!(true));
    };
    let files = [
        ("worktrees/0/git/hooks/post-checkout", &*ran),
        ("worktrees/0/git/config", "[core]\nfsmonitor = evil"),
        ("worktrees/0/git/rebase-merge/strategy", "evil"),
        ("worktrees/0/git/rebase-merge/git-rebase-todo", "\tx evil\nbreak\n"),
        ("worktrees/0/git/sequencer/opts", "[options]\n\tStrategy = evil\n[options] strategy = evil\n"),
        ("worktrees/0/git/rebase-apply/apply-opt", "'--unsafe-paths' '--directory=/evil'"),
    ];
    restore_forged(&repo, edit, &files).exits(0);
    let written = walkdir::WalkDir::new(sandbox.path("new/.git")).into_iter().map(Result::unwrap);
    let texts: String = written.filter_map(|entry| fs::read_to_string(entry.path()).ok()).collect();
    assert!(texts.contains("break") && !texts.contains("evil") && !texts.contains("touch"), "{texts}");
    assert!(!sandbox.path("ran").exists());
}

#[test]
fn no_path_in_it_leaves_the_folder_or_enters_the_git_folder() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("work");
    fs::create_dir(sandbox.path("victim")).unwrap();
    symlink(sandbox.path("victim"), repo.path.join("link"));
    restore_forged(&repo, |_| {}, &[("worktrees/0/ignored/link/planted", "x")]).exits(0);
    restore_forged(&repo, |_| {}, &[("worktrees/0/ignored/.GIT./config", "x")]).exits(2).shows("unsafe path");
    for path in ["../../victim/w", sandbox.path("victim/w").to_str().unwrap(), ".git/hooks"] {
        let edit = |manifest: &mut Value| {
            manifest["worktrees"].as_array_mut().unwrap().push(json!({"name": "w", "path": path}))
        };
        restore_forged(&repo, edit, &[]).exits(2).shows("unsafe path");
        let edit = |manifest: &mut Value| manifest["inner"] = json!([{"path": path}]);
        restore_forged(&repo, edit, &[("inner/0.bundle", "x")]).exits(2).shows("unsafe path");
    }
    restore_forged(&repo, |it| it["worktrees"][0]["index"] = json!("--index-output=../../victim/x"), &[]).exits(2);
    restore_forged(&repo, |manifest| manifest["version"] = json!(3), &[]).exits(2).shows("upgrade afterrun");
    assert_eq!(sandbox.path("victim").read_dir().unwrap().count(), 0);
    assert!(!sandbox.path("new").exists());
}
