//! The content id, held against what git itself would commit.

use std::fs;

use sha2::{Digest, Sha256};

use super::write_program;
use crate::support::{Repo, Sandbox, path_of_bytes, symlink};

fn content_id(repo: &Repo, more: &[&str]) -> String {
    let receipt = repo.afterrun(&[&["receipt", "--offline", "-o", "-"], more].concat()).json();
    receipt["git"]["known"]["content_id"]["known"].as_str().unwrap_or_else(|| panic!("{}", receipt["git"])).to_owned()
}

fn id_of_head(repo: &Repo) -> String {
    let listing = repo.sandbox.command("git").current_dir(&repo.path).args(["ls-tree", "-r", "-z", "HEAD"]).output();
    Sha256::digest(listing.unwrap().stdout).iter().map(|byte| format!("{byte:02x}")).collect()
}

#[test]
fn each_kind_of_change_gives_the_id_of_the_commit_that_would_hold_it() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("app");
    let remove = |name: &str| fs::remove_file(repo.path.join(name)).unwrap();
    // Only Linux takes a name that is not UTF-8.
    let oddest: &[u8] = if cfg!(target_os = "linux") { b"caf\xe9\n.txt" } else { "café.txt".as_bytes() };
    let changes: [(&str, &dyn Fn()); 9] = [
        ("edit", &|| drop(repo.write("src/app.py", "other\n"))),
        ("names that sort around a folder", &|| {
            ["a/b", "a.b", "a0", "a b"].iter().for_each(|it| drop(repo.write(it, it)))
        }),
        ("the oddest name", &|| drop(repo.write(path_of_bytes(oddest), "x"))),
        ("mode", &|| write_program(&repo, "a0", "true")),
        ("link", &|| symlink("nowhere", repo.path.join("link"))),
        ("a file becomes a folder", &|| drop((remove("a.b"), repo.write("a.b/c", "c")))),
        ("a folder becomes a link", &|| {
            fs::rename(repo.path.join("a"), repo.path.join("moved")).unwrap();
            symlink("moved", repo.path.join("a"));
        }),
        ("staged, then edited again", &|| drop((repo.write("n", "1"), repo.git(&["add", "n"]), repo.write("n", "2")))),
        ("line ends", &|| drop((repo.write(".gitattributes", "*.md text\n"), repo.write("new.md", "a\r\nb\r\n")))),
    ];
    let mut seen = vec![content_id(&repo, &[])];
    for (name, change) in changes {
        // There git records neither by default.
        if cfg!(windows) && (name == "mode" || name.ends_with("link")) {
            continue;
        }
        change();
        let id = content_id(&repo, &[]);
        repo.git(&["add", "-A"]);
        repo.git(&["commit", "-m", name]);
        assert_eq!(id, id_of_head(&repo), "{name}");
        assert!(!seen.contains(&id), "{name}");
        seen.push(id);
    }
    assert_eq!(content_id(&repo, &["--full-hash"]), id_of_head(&repo));
}

#[test]
fn hidden_edits_and_inner_repositories_count_and_other_worktrees_and_receipts_do_not() {
    let sandbox = Sandbox::new();
    let (repo, library) = (sandbox.pushed("app"), sandbox.pushed("library"));
    repo.git(&["submodule", "add", library.path.to_str().unwrap(), "lib"]);
    repo.git(&["commit", "-m", "Add a library"]);
    repo.git(&["worktree", "add", "tries/second"]);
    repo.afterrun(&["receipt", "--offline", "-o", "receipt.json"]).exits(0);
    assert_eq!(content_id(&repo, &[]), id_of_head(&repo));

    repo.write("lib/src/app.py", "patched\n");
    let with_inner_edit = content_id(&repo, &[]);
    assert_ne!(with_inner_edit, id_of_head(&repo));
    repo.git(&["update-index", "--assume-unchanged", "README.md"]);
    repo.write("README.md", "hidden\n");
    assert_ne!(content_id(&repo, &[]), with_inner_edit);
}

#[test]
fn a_file_behind_a_filter_makes_the_id_unknown_and_the_filter_is_not_run() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("app");
    repo.git(&["config", "filter.crypt.clean", "touch ../ran; cat"]);
    repo.write(".gitattributes", "*.enc filter=crypt\n");
    repo.write("a.enc", "text");
    repo.afterrun(&["receipt", "--offline"]).exits(3).shows("a.enc: only its content filter could tell");
    assert!(!sandbox.path("ran").exists());
    repo.afterrun(&["diff", "last"]).exits(3).shows("ANECDOTE");
}
