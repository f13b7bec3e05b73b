//! What a session made outside the refs and files of the repository.

use std::fs;

use crate::support::{Repo, Sandbox, Transcript, remove_folder};
use crate::work::script;

/// A session in `folder` that committed in `api`, and wrote a report and a key in the home folder.
fn work_all_over(sandbox: &Sandbox, folder: &Repo) -> Transcript {
    let (session, api) = (Transcript::new(&folder.path), sandbox.pushed("api"));
    script(&api, "change option.py");
    let files = [
        api.path.join("option.py"),
        sandbox.write("home/analysis.md", "Findings\n"),
        sandbox.write("home/deploy.key", "k"),
    ];
    files.iter().fold(session, |session, file| session.edit(file.to_str().unwrap()))
}

#[test]
fn a_file_takes_other_repositories_loose_files_and_orphaned_commits() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("work");
    let session = work_all_over(&sandbox, &repo);
    script(&repo, "git switch --detach; change idea.txt");
    let orphan = repo.git(&["rev-parse", "--short=7", "HEAD"]);
    repo.git(&["switch", "main"]);
    let printed = format!("[detached HEAD {orphan}] Change idea.txt");
    session.shell("git commit -m 'Change idea.txt'", &printed, 0).shell("git switch main", "", 0).save(&sandbox);
    repo.afterrun(&["save", "-o", "../work.bundle"]).exits(1).shows("ALL BUT 1 THING").shows("deploy.key");
    sandbox.write("home/analysis.md", "Later\n");

    let report = sandbox.afterrun(&["restore", "work.bundle", "new", "--json"]).exits(0).json();
    assert_eq!(report["other_repositories"][0]["now"], sandbox.path("new.repositories/api").to_str().unwrap());
    assert_eq!(sandbox.repo("new.repositories/api").git(&["log", "-1", "--format=%s"]), "Change option.py");
    assert_eq!(sandbox.repo("new").git(&["show", &format!("rescued-{orphan}:idea.txt")]), "new");
    let [file] = report["outside_files"].as_array().unwrap().as_slice() else { panic!("{report}") };
    let read = |place: &str| fs::read_to_string(file[place].as_str().unwrap()).unwrap();
    assert_eq!([read("was"), read("now")], ["Later\n", "Findings\n"]);

    sandbox.write("again.repositories/mine", "x");
    sandbox.afterrun(&["restore", "work.bundle", "again"]).exits(2).shows("is not empty");
    assert!(!sandbox.path("again").exists());
    repo.afterrun(&["save", "--include", "../home/deploy.key"]).exits(0);
}

#[test]
fn a_push_takes_none_of_it_and_says_so() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("work");
    work_all_over(&sandbox, &repo).save(&sandbox);
    repo.afterrun(&["save", "--push", "--all", "--yes"]).exits(1).shows("analysis.md").shows("api");
    let published = sandbox.repo("remotes/work.git").git(&["rev-list", "--objects", "--all"]);
    assert!(!published.contains("analysis") && !published.contains("others/"));
}

#[test]
fn the_current_folder_need_be_in_no_repository() {
    let sandbox = Sandbox::new();
    sandbox.write("desk/plan.md", "Plan\n");
    let desk = sandbox.repo("desk");
    desk.afterrun(&["save"]).exits(2).shows("not in a git repository");
    let session = work_all_over(&sandbox, &desk).edit("plan.md");
    session.save(&sandbox);
    desk.afterrun(&["save", "-o", "../work.bundle", "--with-session", "--include", "../home/deploy.key"]).exits(0);
    sandbox
        .afterrun(&["restore", "work.bundle", "new"])
        .exits(0)
        .shows("new.rescued/outside")
        .shows("new.repositories/api");
    assert_eq!(Vec::from_iter(sandbox.path("new").read_dir().unwrap().map(|it| it.unwrap().file_name())), ["plan.md"]);
    remove_folder(sandbox.path("home/.claude"));
    assert_eq!(sandbox.repo("new").afterrun(&["claims", "--json"]).json()["session"]["id"], session.id);
}

#[test]
fn of_a_repository_around_the_home_folder_only_the_sessions_new_files_are_taken() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("work");
    sandbox.write("home/diary.txt", "Private\n");
    script(&repo, "git init ../home; touch -t 202001010000 ../home/diary.txt");
    let notes = sandbox.write("home/notes.md", "Notes\n");
    Transcript::new(&repo.path).edit(notes.to_str().unwrap()).save(&sandbox);
    repo.afterrun(&["save", "-o", "../work.bundle"]).exits(0);
    sandbox.afterrun(&["restore", "work.bundle", "new"]).exits(0);
    assert_eq!(sandbox.repo("new.repositories/home").git(&["status", "--short"]), "?? notes.md");
}
