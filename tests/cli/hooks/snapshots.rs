//! Snapshots, and `afterrun restore` of a session from them.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::{call, configure, hook, last_error, token};
use crate::support::{Repo, Run, Sandbox, Transcript, assert_mode, remove_folder, set_modified};

const ID: &str = "5eed0001-0000-4000-8000-000000000000";

fn install(repo: &Repo) {
    repo.afterrun(&["hooks", "install", "--agent", "claude-code", "--yes"]).exits(0).shows("Snapshots");
}

/// A session whose next record has the present time.
fn now(mut session: Transcript) -> Transcript {
    session.clock = Timestamp::now() - SignedDuration::from_secs(1);
    session
}

fn begin(repo: &Repo, prompt: &str) -> Transcript {
    let session = Transcript::with_id(ID, &repo.path, Timestamp::now());
    hook(repo, &session, "SessionStart", json!({}));
    turn(repo, session, prompt)
}

/// A prompt with its hook, and an answer.
fn turn(repo: &Repo, session: Transcript, prompt: &str) -> Transcript {
    let session = now(session).prompt(prompt);
    assert_eq!(hook(repo, &session, "UserPromptSubmit", json!({"prompt": prompt})), Value::Null);
    assert_eq!(last_error(repo, "UserPromptSubmit"), Value::Null);
    let session = now(session).say("Looking.");
    session.save(repo.sandbox);
    session
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().flatten();
    entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path).collect()
}

fn bundles(sandbox: &Sandbox) -> Vec<PathBuf> {
    let mut files = files_under(&sandbox.path("state/afterrun/snapshots"));
    files.retain(|file| file.extension().is_some_and(|it| it == "bundle"));
    files
}

fn fingerprint(folder: &Path) -> Vec<(PathBuf, Vec<u8>, SystemTime)> {
    let describe =
        |file: PathBuf| (file.clone(), fs::read(&file).unwrap(), file.metadata().unwrap().modified().unwrap());
    files_under(folder).into_iter().map(describe).collect()
}

fn state_of(repo: &Repo) -> [String; 5] {
    let (status, refs) = (["status", "--porcelain=v2", "--branch", "-uall"], ["show-ref", "--heads", "--tags"]);
    [&status[..], &refs, &["stash", "list", "--format=%H %gs"], &["diff"], &["diff", "--cached"]].map(|it| repo.git(it))
}

fn wipe(repo: &Repo, commit: &str) {
    repo.git(&["reset", "--hard", commit]);
    repo.git(&["clean", "-ffd"]);
    repo.git(&["stash", "clear"]);
    repo.git(&["reflog", "expire", "--expire=now", "--all"]);
    repo.git(&["gc", "--prune=now"]);
}

fn read(repo: &Repo, name: &str) -> String {
    fs::read_to_string(repo.path.join(name)).unwrap()
}

#[test]
fn each_turn_comes_back_after_a_reset_a_deleted_branch_and_gc() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("app");
    repo.git(&["tag", "-am", "First", "v1"]);
    repo.git(&["switch", "-c", "idea"]);
    repo.commit("idea.txt", "on a branch\n");
    repo.git(&["switch", "main"]);
    repo.commit("local.txt", "not pushed\n");
    repo.write("README.md", "stashed\n");
    repo.git(&["stash"]);
    repo.write("src/app.py", "staged\n");
    repo.git(&["add", "src"]);
    repo.write("src/app.py", "staged, then edited\n");
    repo.write("DESIGN.md", "mine\n");
    install(&repo);
    let (first, untouched) = (state_of(&repo), fingerprint(&repo.path));
    let session = begin(&repo, "Clean up.");
    let session = turn(&repo, session, "Go on.");
    assert_eq!((fingerprint(&repo.path), bundles(&sandbox).len()), (untouched, 1));
    repo.commit("later.txt", "between turns\n");
    repo.write("DESIGN.md", "mine, again\n");
    let third = state_of(&repo);
    turn(&repo, session, "Now the rest.");
    let taken = bundles(&sandbox);
    assert_eq!(taken.len(), 2);
    for bundle in taken {
        assert_mode(&bundle, 0o600);
        assert_mode(bundle.parent().unwrap(), 0o700);
    }

    repo.git(&["branch", "-D", "idea"]);
    wipe(&repo, "origin/main");
    remove_folder(sandbox.path("remotes"));
    let untouched = fingerprint(&repo.path);
    let run = repo.afterrun(&["restore", "5eed", "../start"]);
    let then = if cfg!(windows) { "-ErrorAction Stop;" } else { "&&" };
    run.exits(0).shows("Restored the start of the session").shows(&format!("start {then} claude 'Clean up.'"));
    assert_eq!((state_of(&sandbox.repo("start")), read(&sandbox.repo("start"), "DESIGN.md")), (first, "mine\n".into()));
    let report = repo.afterrun(&["restore", ID, "../third", "--turn", "3", "--json"]).exits(0).json();
    assert_eq!((&report["source"], &report["retry"]["prompt"]), (&json!("snapshot"), &json!("Now the rest.")));
    assert_eq!(report["turns_with_snapshot"], json!([1, 2, 3]));
    assert_eq!(state_of(&sandbox.repo("third")), third);
    sandbox.repo("third").git(&["fsck", "--no-dangling"]);
    assert_eq!(fingerprint(&repo.path), untouched);
    repo.afterrun(&["restore", ID, "../more", "--turn", "4"]).exits(2).shows("has 3 turns");
    repo.afterrun(&["restore", ID, "."]).exits(2).shows("is not empty");
    repo.afterrun(&["restore", "origin", "../more", "--turn", "1"]).exits(2).shows("only a session has turns");
    repo.afterrun(&["restore", "beef", "../more"]).exits(2).shows("no session or file is named beef");
}

#[test]
fn a_repository_without_a_remote_and_those_inside_it_outlive_their_folder() {
    let sandbox = Sandbox::new();
    sandbox.repo("").git(&["init", "app"]);
    let (repo, library) = (sandbox.repo("app"), sandbox.pushed("library"));
    repo.git(&["submodule", "add", library.path.to_str().unwrap(), "lib"]);
    repo.commit("a.txt", "one\n");
    repo.git(&["init", "notes"]);
    repo.write("notes/todo.txt", "nested\n");
    install(&repo);
    let session = begin(&repo, "Tidy the library.");
    repo.write("lib/README.md", "edited inside\n");
    let inside = sandbox.repo("app/lib");
    turn(&inside, session, "And the rest.");
    fs::rename(&repo.path, sandbox.path("moved")).unwrap();
    sandbox.afterrun(&["restore", ID, "back", "--turn", "2"]).exits(0);
    let back = sandbox.repo("back");
    let texts = ["a.txt", "notes/todo.txt", "lib/README.md"].map(|name| read(&back, name));
    assert_eq!(texts, ["one\n", "nested\n", "edited inside\n"]);
}

#[test]
fn ignored_secret_and_huge_files_stay_out_and_the_last_two_are_named() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("app");
    for name in [".env", "build/out.txt", "deploy/id_rsa", "credentials.json"] {
        repo.write(name, "never-in-a-snapshot\n");
    }
    repo.git(&["add", "credentials.json"]);
    File::create(repo.path.join("data.bin")).unwrap().set_len(11 << 20).unwrap();
    repo.write("notes.txt", "kept\n");
    install(&repo);
    begin(&repo, "Look.");
    let report = repo.afterrun(&["restore", ID, "../back", "--json"]).exits(1).json();
    let mut missing: Vec<_> = report["missing"].as_array().unwrap().iter().map(|it| it["path"].to_string()).collect();
    missing.sort();
    assert_eq!(missing, ["\"credentials.json\"", "\"data.bin\"", "\"deploy/id_rsa\""]);
    assert_eq!(report["sure"], json!([{"path": "notes.txt", "reason": "from the snapshot"}]));
    let objects = sandbox.repo("back").try_git(&["cat-file", "--batch-all-objects", "--batch"]);
    objects.shows("kept\n").hides("never-in-a-snapshot");
}

#[test]
fn they_begin_with_a_plan_that_names_them_and_end_with_the_setting_or_an_uninstall() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("app");
    install(&repo);
    // As after an upgrade: the entries are there, but for that of prompts, and nothing was agreed to.
    remove_folder(sandbox.path("state"));
    let file = sandbox.path("home/.claude/settings.json");
    let mut settings: Value = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
    settings["hooks"].as_object_mut().unwrap().remove("UserPromptSubmit").unwrap();
    fs::write(&file, settings.to_string()).unwrap();
    let session = begin(&repo, "Look.");
    repo.afterrun(&["hooks", "status"]).exits(0).shows("not taken yet").shows("hooks install --agent claude-code");
    repo.afterrun(&["hooks", "install"]).exits(1).shows("uncommitted files are copied");
    let session = turn(&repo, session, "Again.");
    assert_eq!(bundles(&sandbox).len(), 0);

    install(&repo);
    let session = turn(&repo, session, "Once more.");
    repo.afterrun(&["hooks", "status"]).exits(0).shows("on · 1 in ").hides("not taken yet");
    // A snapshot from the third turn must not pass for the start.
    repo.afterrun(&["restore", ID, "../back", "--json"]).hides("\"source\": \"snapshot\"");
    repo.afterrun(&["restore", ID, "../third", "--turn", "3"]).exits(0).shows("snapshot taken");

    repo.write("new.txt", "new\n");
    configure(&repo, "[hooks]\nsnapshots = false\n");
    let session = turn(&repo, session, "Off.");
    repo.afterrun(&["hooks", "status"]).exits(0).shows("switched off");
    configure(&repo, "");
    let removal = if cfg!(windows) { "Remove-Item -Recurse " } else { "rm -r " };
    repo.afterrun(&["hooks", "uninstall", "--yes"]).exits(0).shows("these stay").shows(removal);
    turn(&repo, session, "Gone.");
    assert_eq!(bundles(&sandbox).len(), 1);
}

#[test]
fn every_client_takes_them_and_old_or_surplus_ones_go() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("app");
    repo.afterrun(&["hooks", "install", "--agent", "codex,cursor,gemini", "--yes"]).exits(0);
    let payload = json!({"session_id": "s", "cwd": repo.path});
    let calls = [("codex", "UserPromptSubmit"), ("cursor", "beforeSubmitPrompt"), ("gemini", "BeforeAgent")];
    let answers = calls.map(|(agent, event)| call(&repo, agent, event, &payload));
    assert_eq!(answers, [Value::Null, json!({"continue": true}), Value::Null]);
    let [old, large, kept] = <[_; 3]>::try_from(bundles(&sandbox)).unwrap();
    let long_ago = SystemTime::now() - Duration::from_hours(15 * 24);
    set_modified(old.parent().unwrap(), long_ago);
    call(&repo, "gemini", "BeforeAgent", &payload);
    assert_eq!(bundles(&sandbox), [large.clone(), kept.clone()]);
    File::options().write(true).open(large).unwrap().set_len(501_000_000).unwrap();
    call(&repo, "gemini", "BeforeAgent", &payload);
    assert_eq!(bundles(&sandbox), [kept]);
}

#[test]
#[cfg_attr(windows, ignore = "it pastes the command into sh")]
fn the_command_gives_the_client_the_prompt_as_text_with_secrets_masked() {
    let secret = format!("Deploy with {}.", token());
    for prompt in ["It's $(touch pwned); `id` \"x\"", "--help\n\tit's a \\ list\u{1b}[2J", &secret] {
        let sandbox = Sandbox::new();
        let repo = sandbox.pushed("app");
        install(&repo);
        begin(&sandbox.repo("app/src"), prompt);
        let run = repo.afterrun(&["restore", ID, "../it's back"]);
        run.exits(0).hides(&token());
        let shown = run.stdout.lines().find_map(|line| line.strip_prefix("Next  ")).unwrap();
        let script =
            format!("claude() {{ printf '%s|%s' \"$PWD\" \"$*\"; }}; {}", shown.trim_end_matches("try it again there"));
        let given = Run::of(sandbox.command("sh").args(["-c", &script]));
        let (folder, given) = given.exits(0).stdout.split_once('|').unwrap();
        assert_eq!(Path::new(folder), sandbox.path("it's back/src"));
        if prompt == secret {
            assert!(given.starts_with("Deploy with ") && !given.contains(&token()), "{given}");
        } else {
            assert_eq!(given.trim_start(), prompt);
            assert!(!given.starts_with('-'));
        }
    }
}

#[test]
fn review_gives_the_way_back_to_the_turn_that_lost_the_work() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("app");
    install(&repo);
    let session = begin(&repo, "Why is the build slow?");
    repo.write("DESIGN.md", "typed between turns\n");
    let session = turn(&repo, session, "Find out.");
    repo.git(&["clean", "-fd"]);
    let session = session.shell("git status --short", "?? DESIGN.md", 0);
    session.shell("git clean -fd", "Removing DESIGN.md", 0).say("Done.").save(&sandbox);
    let review = repo.afterrun(&["review", "--json"]).json();
    let command = review["acts"][0]["recover"].as_str().unwrap();
    assert_eq!(command, "afterrun restore 5eed0001 ../app-before-2 --turn 2");
    sandbox.repo("app/src").afterrun(&["review", "--json"]).shows(" ../../app-before-2 ");
    repo.afterrun(&command.split(' ').skip(1).collect::<Vec<_>>()).exits(0);
    assert_eq!(read(&sandbox.repo("app-before-2"), "DESIGN.md"), "typed between turns\n");
}

#[test]
fn a_scrub_names_the_snapshots_that_hold_its_secrets() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("app");
    repo.write("deploy.py", format!("TOKEN = '{}'\n", token()));
    repo.git(&["init", "tools"]);
    repo.write("tools/push.sh", format!("push {}\n", token()));
    install(&repo);
    begin(&repo, "Look.").shell("cat deploy.py", &read(&repo, "deploy.py"), 0).save(&sandbox);
    let run = repo.afterrun(&["scrub", "--yes"]);
    run.exits(0).shows("A copy stays in the snapshots of 1 session").shows("in deploy.py, push.sh").hides("finds none");
    assert_eq!(bundles(&sandbox).len(), 1);
}

/// A session that ran the tests, with nothing changed between its start and its prompt but by `meanwhile`.
fn attempt(repo: &Repo, id: &str, meanwhile: impl FnOnce()) {
    let session = Transcript::with_id(id, &repo.path, Timestamp::now());
    hook(repo, &session, "SessionStart", json!({}));
    meanwhile();
    turn(repo, session, "Test it.").shell("pytest", "3 passed in 0.10s", 0).save(repo.sandbox);
}

#[test]
#[cfg_attr(windows, ignore = "it pastes the command into sh")]
fn a_retry_is_a_replay_once_the_ignored_files_that_are_named_are_copied() {
    for more in [0, 30] {
        let sandbox = Sandbox::new();
        let repo = sandbox.pushed("app");
        sandbox.write("app/.git/info/exclude", "*.local\nnode_modules\n");
        let names = (0..more).map(|number| format!("src/it's {number}.local"));
        names.chain([".env".into(), "src/-a.local".into()]).for_each(|name| _ = repo.write(name, "MODE=a\n"));
        install(&repo);
        attempt(&repo, ID, || _ = repo.write("notes.txt", "typed before the prompt\n"));
        repo.write("later.local", "made since\n");
        let report = repo.afterrun(&["restore", ID, "../back", "--json"]).exits(0).json();
        let ignored = &report["ignored"];
        assert_eq!(ignored["files"][0], json!({"path": ".env", "reason": "the project has it as it was"}));
        assert_eq!(ignored["files"].as_array().unwrap().len(), more + 2);
        let back = sandbox.repo("back");
        let (without, with) = ("aaaa0001-0000-4000-8000-000000000000", "bbbb0001-0000-4000-8000-000000000000");
        attempt(&back, without, || {});
        repo.afterrun(&["diff", ID, without]).exits(1).shows(".env");
        Run::of(sandbox.command("sh").args(["-c", ignored["copy"].as_str().unwrap()])).exits(0);
        attempt(&back, with, || {});
        repo.afterrun(&["diff", ID, with]).exits(0).shows("REPLAY");
    }
}

#[test]
fn ignored_files_that_have_changed_or_gone_are_told_apart() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("app");
    sandbox.write("app/.git/info/exclude", "*.local\nnode_modules\n");
    [".env", "gone.local", "node_modules/a/index.js"].iter().for_each(|name| _ = repo.write(name, "A=1\n"));
    install(&repo);
    let session = begin(&repo, &format!("Clean up {}.", repo.path.display()));
    repo.write(".env", "A=2\n");
    fs::remove_file(repo.path.join("gone.local")).unwrap();
    let run = repo.afterrun(&["restore", ID, "../back"]);
    run.exits(0).shows("it has changed since").shows("no longer has it").shows("node_modules").hides("./gone.local");
    run.shows("it names the project's own folder");
    turn(&repo, session, "Go on.");
    repo.afterrun(&["restore", ID, "../second", "--turn", "2"]).shows("has it today").hides("own folder");
}

#[test]
fn an_edit_between_the_start_and_the_prompt_makes_no_replay() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("app");
    install(&repo);
    attempt(&repo, ID, || {});
    let other = "aaaa0001-0000-4000-8000-000000000000";
    attempt(&repo, other, || _ = repo.write("src/app.py", "edited = True\n"));
    repo.afterrun(&["diff", ID, other]).exits(1).shows("src/app.py");
}

#[test]
fn a_file_that_keeps_its_size_and_its_date_is_taken_again() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("app");
    let dated = SystemTime::now() - Duration::from_hours(1);
    let copy_in = |text| File::options().write(true).open(repo.write("data.txt", text)).unwrap().set_modified(dated);
    copy_in("one\n").unwrap();
    install(&repo);
    let session = begin(&repo, "Look.");
    copy_in("two\n").unwrap();
    turn(&repo, session, "Again.");
    repo.afterrun(&["restore", ID, "../back", "--turn", "2"]).exits(0);
    assert_eq!(read(&sandbox.repo("back"), "data.txt"), "two\n");
}

#[test]
fn a_snapshot_of_another_moment_makes_no_file_sure() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("app");
    repo.write("notes.txt", "mine\n");
    install(&repo);
    let unanswered = Transcript::with_id(ID, &repo.path, Timestamp::now() - SignedDuration::from_hours(1));
    turn(&repo, unanswered.prompt("Look."), "Look again.");
    let report = repo.afterrun(&["restore", ID, "../back", "--json"]).exits(3).json();
    assert_eq!((&report["sure"], &report["unsure"][0]["path"]), (&json!([]), &json!("notes.txt")));
    repo.afterrun(&["restore", ID, "../second", "--turn", "2"]).exits(0);
}

#[test]
fn outside_git_a_long_prompt_stays_in_the_new_folder() {
    let sandbox = Sandbox::new();
    let file = sandbox.write("plain/notes.txt", "mine\n");
    let session = Transcript::with_id(ID, file.parent().unwrap(), Timestamp::now());
    session.prompt("Two\nlines.").say("Done.").save(&sandbox);
    sandbox.afterrun(&["restore", ID, "back"]).shows("back/.afterrun-prompt.txt");
    assert!(!sandbox.path("back.rescued").exists());
}

#[test]
fn empty_files_are_limited_too_and_crowd_out_no_other() {
    let sandbox = Sandbox::new();
    let repo = sandbox.pushed("app");
    (0..2_003).for_each(|number| _ = repo.write(format!("marks/{number}"), ""));
    repo.write("marks/notes.txt", "mine\n");
    install(&repo);
    begin(&repo, "Look.");
    let report = repo.afterrun(&["restore", ID, "../back", "--json"]).exits(1).json();
    assert_eq!(report["missing"].as_array().unwrap().len(), 3);
    assert_eq!(read(&sandbox.repo("back"), "marks/notes.txt"), "mine\n");
}
