//! What a killed run leaves, and a state folder that cannot be written.

use std::fs;
use std::path::PathBuf;

use crate::support::{Run, Sandbox, Transcript};

/// Runs the program with a git that kills it at the first `subcommand`.
fn kill_at(sandbox: &Sandbox, subcommand: &str, args: &[&str]) {
    let git = Run::of(sandbox.command("sh").args(["-c", "command -v git"])).stdout;
    let shim = format!(
        "#!/bin/sh\n[ \"$1\" = {subcommand} ] && {{ kill -9 $PPID; exit 1; }}\nexec {} \"$@\"\n",
        git.trim_end()
    );
    let install = "mkdir -p bin; cat > bin/git; chmod +x bin/git";
    Run::with_input(sandbox.command("sh").args(["-ec", install]), shim.as_bytes()).exits(0);
    let path = sandbox.path_variable("bin");
    let status = sandbox.program(args).current_dir(sandbox.path("work")).env("PATH", path).status().unwrap();
    assert_eq!(status.code(), None);
}

fn entries(sandbox: &Sandbox, folder: &str) -> Vec<PathBuf> {
    sandbox.path(folder).read_dir().unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[test]
#[cfg_attr(windows, ignore = "its git kills by a signal")]
fn the_next_save_and_restore_clear_what_killed_ones_left() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("work");
    fs::create_dir_all(sandbox.path("out")).unwrap();
    let mine = sandbox.write("tmp/afterrun-notes/mine", "x");
    kill_at(&sandbox, "pack-objects", &["save", "-o", "../out/work.bundle"]);
    assert!(entries(&sandbox, "tmp").len() > 1 && entries(&sandbox, "out").len() == 1);
    repo.afterrun(&["save", "-o", "../work.bundle"]).exits(0);
    assert_eq!([entries(&sandbox, "tmp"), entries(&sandbox, "out")].concat(), [mine.parent().unwrap()]);

    kill_at(&sandbox, "index-pack", &["restore", "../work.bundle", "../out"]);
    assert_eq!(entries(&sandbox, "out").len(), 1);
    sandbox.afterrun(&["restore", "work.bundle", "out"]).exits(0);
    assert_eq!(sandbox.repo("out").git(&["status", "--short", "--ignored"]), "");
}

#[test]
#[cfg(unix)]
fn what_a_killed_restore_had_moved_is_taken_back_unless_it_was_edited() {
    use std::os::unix::fs::MetadataExt;

    for is_edited in [false, true] {
        let sandbox = Sandbox::new();
        sandbox.pushed("work").afterrun(&["save", "-o", "../work.bundle"]).exits(0);
        let moved = sandbox.write("new/README.md", "moved\n");
        let journal = sandbox
            .write("new/.afterrun-restore-0123456789abcdef.tmp/moving", moved.metadata().unwrap().ino().to_string());
        crate::support::set_mode(journal.parent().unwrap(), 0o700);
        if is_edited {
            let later = std::time::SystemTime::now() + std::time::Duration::from_mins(1);
            fs::File::options().write(true).open(&moved).unwrap().set_modified(later).unwrap();
        }
        sandbox.afterrun(&["restore", "work.bundle", "new"]).exits(if is_edited { 2 } else { 0 });
        assert_eq!(fs::read_to_string(moved).unwrap() == "moved\n", is_edited);
    }
}

#[test]
fn a_state_folder_that_cannot_be_made_stops_neither_run_nor_scrub() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("work");
    sandbox.write("state/afterrun", "a file");
    repo.afterrun(&["run", "--", "sh", "-c", "echo RAN; exit 7"]).exits(7).shows("RAN").shows("cannot write in");
    let token = format!("dop_v1_{}", "3f9c1b7e5a2d8046".repeat(4));
    let session = || Transcript::begun_at(&repo.path, jiff::Timestamp::UNIX_EPOCH).prompt(&token).say("Done.");
    for flags in [&["scrub", "--yes"][..], &["scrub", "--yes", "--delete-sessions"]] {
        let path = session().save(&sandbox);
        fs::File::options().write(true).open(&path).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
        repo.afterrun(flags).exits(0).shows("for this run only");
        assert!(!fs::read_to_string(path).unwrap_or_default().contains(&token));
    }
}
