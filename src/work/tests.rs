//! What depends on a session. The rest is tested through the command line.

use std::fs;

use serde_json::{Value, json};

use super::*;
use crate::base::host::Host;
use crate::base::path::PathExt;

const COMMIT_TIME: i64 = 1_700_000_000;

/// An empty `main`, a commit on `side`, and a `build` folder that is ignored.
fn repository_in(root: &Path) -> Repository {
    let host = Host::isolated(root).with_var("GIT_COMMITTER_DATE", format!("{COMMIT_TIME} +0000"));
    for arguments in ["init -b side work", "-C work commit --allow-empty -m First", "-C work switch --orphan main"] {
        let mut git = host.command(&host.which("git").unwrap());
        git.args(["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]).args(arguments.split(' '));
        assert!(git.output().unwrap().status.success());
    }
    fs::create_dir(root.join("work/build")).unwrap();
    fs::write(root.join("work/.gitignore"), "build/\n.gitignore\n").unwrap();
    Repository::discover(&host, "work".as_ref()).unwrap().unwrap()
}

#[test]
fn another_branch_is_older_unless_the_session_added_to_it() {
    let root = tempfile::tempdir().unwrap();
    let repository = repository_in(root.path());
    for (start, label) in [(Some(COMMIT_TIME - 1), "1 commit"), (Some(COMMIT_TIME + 1), "1 older"), (None, "1 older")] {
        let session_start = start.map(|second| Timestamp::from_second(second).unwrap());
        let report = assess(&repository, &WorkOptions { session_start, ..WorkOptions::default() }).unwrap();
        assert_eq!(report.brief_risk_rows()[0].label, label);
    }
}

#[test]
fn files_written_where_git_does_not_look_are_noted_while_they_exist() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().real().unwrap();
    let repository = repository_in(&root);
    let files_written = ["work/build/out.csv", "notes.md", "work/seen.txt", "deleted.md"].map(|name| root.join(name));
    files_written[..3].iter().for_each(|path| fs::write(path, "new").unwrap());
    let options = WorkOptions { files_written: files_written.into(), ..WorkOptions::default() };
    let report = serde_json::to_value(assess(&repository, &options).unwrap()).unwrap();
    let items = |kind: &str| -> &Value {
        &report["advisories"].as_array().unwrap().iter().find(|advisory| advisory["kind"] == kind).unwrap()["items"]
    };
    assert_eq!(items("written_ignored"), &json!(["build/out.csv"]));
    assert_eq!(items("ignored_files"), &json!([".gitignore"]));
    assert_eq!(items("written_outside"), &json!([root.join("notes.md")]));
}
