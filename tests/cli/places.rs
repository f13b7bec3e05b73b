//! Where `afterrun secrets` looks, and what it says of the rest.

use std::fs;
use std::path::{Path, PathBuf};

use rusqlite::Connection;
use serde_json::{Value, json};

use crate::support::{Run, Sandbox, Transcript, symlink};

const SESSION: &str = "3f2b8c1e-7a4d-4e0b-9c55-1d2e3f4a5b6c";

fn key(letter: char) -> String {
    ["sk", "live", &format!("4fQz8Lw2Xc7Rb1Vn9Kd3Hs6{letter}")].join("_")
}

fn write(sandbox: &Sandbox, path: &str, content: impl AsRef<[u8]>) -> PathBuf {
    sandbox.write(Path::new("home").join(path), content)
}

fn database(sandbox: &Sandbox, path: &str, sql: &str) -> PathBuf {
    let path = write(sandbox, path, "");
    Connection::open(&path).unwrap().execute_batch(sql).unwrap();
    path
}

fn holds(path: &Path, text: &str) -> bool {
    String::from_utf8_lossy(&fs::read(path).unwrap()).contains(text)
}

fn secrets(sandbox: &Sandbox) -> Value {
    sandbox.afterrun(&["secrets", "--json"]).json()
}

/// The last name in each entry's path.
fn names(entries: &Value) -> Vec<&str> {
    let paths = entries.as_array().unwrap().iter().map(|entry| Path::new(entry["path"].as_str().unwrap()));
    paths.map(|path| path.file_name().unwrap().to_str().unwrap()).collect()
}

fn leaky_transcript(sandbox: &Sandbox) -> PathBuf {
    Transcript::with_id(SESSION, "/shop", jiff::Timestamp::now()).prompt(&key('A')).say("Done.").save(sandbox)
}

#[test]
fn all_of_a_clients_folder_is_searched_but_what_is_named_as_left_out() {
    let sandbox = Sandbox::new();
    write(&sandbox, ".claude/drafts/next.json", key('A'));
    for path in [".credentials.json", "drafts/auth.json", "settings.json", "plugins/a/b.js", "tool/node_modules/a.js"] {
        write(&sandbox, &format!(".claude/{path}"), key('B'));
    }
    let checkout = sandbox.repo("home/.claude/shop");
    checkout.write("config.py", key('B'));
    checkout.git(&["init"]);

    let report = secrets(&sandbox);
    assert_eq!(report["secrets"].as_array().unwrap().len(), 1);
    assert_eq!(names(&report["secrets"][0]["places"]), ["next.json"]);
    let left_out = &report["coverage"]["left_out"];
    assert_eq!(names(left_out), [".credentials.json", "auth.json", "plugins", "settings.json", "shop", "node_modules"]);
    let kinds: Vec<_> = left_out.as_array().unwrap().iter().map(|entry| entry["kind"].as_str().unwrap()).collect();
    assert_eq!(kinds, ["login", "login", "extension", "settings", "checkout", "program"]);
    sandbox.afterrun(&["secrets"]).exits(1).shows("left out: logins, settings, extensions, programs, checkouts");
}

#[test]
fn a_file_of_an_unknown_kind_that_cannot_be_read_leaves_the_search_incomplete() {
    let sandbox = Sandbox::new();
    write(&sandbox, ".codex/archive/threads.gz", b"\x1f\x8b\x08 packed");
    sandbox.afterrun(&["secrets"]).exits(3).shows("threads.gz");
}

#[test]
fn a_client_whose_folder_is_the_home_does_not_own_all_in_it() {
    let sandbox = Sandbox::new();
    write(&sandbox, "taxes/notes.txt", key('A'));
    Run::of(sandbox.program(&["secrets"]).env("CODEX_HOME", sandbox.path("home"))).exits(0);
}

#[test]
fn deleting_a_session_takes_its_job_but_no_file_of_an_unknown_kind() {
    let sandbox = Sandbox::new();
    let state = json!({"intent": key('A'), "sessionId": SESSION}).to_string();
    let gone = [leaky_transcript(&sandbox), write(&sandbox, ".claude/jobs/3f2b8c1e/state.json", state)];
    let kept = [".claude/jobs/3f2b8c1e/tmp/draft.txt".to_owned(), format!(".claude/drafts/{SESSION}.txt")];
    let kept = kept.map(|path| write(&sandbox, &path, key('A')));
    sandbox.afterrun(&["scrub", "--delete-sessions", "--yes"]).exits(1);
    assert!(gone.iter().all(|path| !path.exists()) && kept.iter().all(|path| holds(path, &key('A'))));
}

#[test]
fn a_background_jobs_prompt_is_erased_from_its_state_and_the_roster() {
    let sandbox = Sandbox::new();
    let (prompt, transcript) = (format!("Use {}", key('A')), leaky_transcript(&sandbox));
    let state = json!({"intent": prompt, "sessionId": SESSION});
    let mut roster =
        json!({"workers": {"3f2b8c1e": {"dispatch": {"launch": {"args": ["--session-id", SESSION, prompt]}}}}});
    // The client's own, for its sockets.
    let login = ["3c7a46c062e042b0", "865a6c5cd644986e"].concat();
    roster["workers"]["3f2b8c1e"]["ptyAuth"] = login.as_str().into();
    let state = write(&sandbox, ".claude/jobs/3f2b8c1e/state.json", format!("{state:#}"));
    let roster = write(&sandbox, ".claude/daemon/roster.json", format!("{roster:#}"));
    sandbox.afterrun(&["scrub", "--yes"]).exits(0);
    assert!(holds(&roster, &login));
    assert!([transcript, state, roster].iter().all(|path| !holds(path, &key('A'))));
}

#[test]
fn a_signed_log_is_reported_and_not_edited() {
    let sandbox = Sandbox::new();
    let path = "Library/Application Support/Claude/local-agent-mode-sessions/org/account/local_1/audit.jsonl";
    let log = write(&sandbox, path, json!({"text": key('A')}).to_string());
    sandbox.afterrun(&["scrub", "--yes"]).exits(1).shows("signed");
    assert!(holds(&log, &key('A')));
}

#[test]
fn a_value_in_hexadecimal_is_searched_and_erased_and_so_is_its_old_version() {
    let hex =
        |letter| json!({"name": key(letter)}).to_string().bytes().map(|it| format!("{it:02x}")).collect::<String>();
    let rows = format!("INSERT INTO meta VALUES ('0', '{}'), ('1', '{}'), ('2', 'last')", hex('A'), hex('B'));
    for deleted in ["'1'", "'0', '1'"] {
        let sandbox = Sandbox::new();
        let sql =
            format!("CREATE TABLE meta (key TEXT, value TEXT); {rows}; DELETE FROM meta WHERE key IN ({deleted})");
        let store = database(&sandbox, &format!(".cursor/chats/0a/{SESSION}/store.db"), &sql);
        assert_eq!(secrets(&sandbox)["secrets"].as_array().unwrap().len(), 2);
        sandbox.afterrun(&["scrub", "--yes"]).exits(0);
        assert!(!holds(&store, &hex('A')) && !holds(&store, &hex('B')));
    }
}

#[test]
fn of_an_editors_state_only_the_chats_are_read_and_edited() {
    let sandbox = Sandbox::new();
    let padding = "x ".repeat(2500);
    let rows = [
        ("memento/interactive-session", key('A')),
        ("some.extension", key('A')),
        ("chat.old", key('B')),
        ("secret://login", key('C')),
        ("old.extension", key('D')),
        ("chat.old.large", format!("{padding}{} {padding}", key('E'))),
        ("old.large", format!("{} {padding}", key('F'))),
        ("last", String::new()),
    ];
    let rows = rows.map(|(name, value)| format!("('{name}', '{{\"text\": \"{value}\"}}')")).join(", ");
    let sql = format!(
        "CREATE TABLE ItemTable (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB); INSERT INTO ItemTable VALUES {rows};
         DELETE FROM ItemTable WHERE key LIKE '%old%'"
    );
    let state = database(&sandbox, ".config/VSCodium/User/workspaceStorage/0a/state.vscdb", &sql);
    let report = secrets(&sandbox);
    let copies: Vec<_> = report["secrets"].as_array().unwrap().iter().map(|secret| &secret["copies"]).collect();
    assert_eq!(copies, [1, 1, 1]);

    sandbox.afterrun(&["scrub", "--yes"]).exits(0);
    let query = "SELECT group_concat(key) FROM ItemTable WHERE value LIKE '%4fQz8Lw2%'";
    let left: String = Connection::open(&state).unwrap().query_row(query, [], |row| row.get(0)).unwrap();
    assert_eq!(left, "some.extension,secret://login");
    assert!(!holds(&state, &key('B')));
}

mod links {
    use super::*;

    #[test]
    fn history_is_found_whichever_part_of_its_path_is_a_link() {
        for steps in 0..4 {
            let sandbox = Sandbox::new();
            let link = leaky_transcript(&sandbox).ancestors().nth(steps).unwrap().to_owned();
            fs::rename(&link, sandbox.path("disk")).unwrap();
            symlink(sandbox.path("disk"), &link);
            assert_eq!(secrets(&sandbox)["secrets"][0]["copies"], 1, "{link:?}");

            fs::rename(sandbox.path("disk"), sandbox.path("unplugged")).unwrap();
            sandbox.afterrun(&["secrets"]).exits(3).shows("which is not there");
        }
    }

    #[test]
    fn loops_logins_and_a_clients_own_dead_links_are_passed_over() {
        let sandbox = Sandbox::new();
        let transcript = leaky_transcript(&sandbox);
        let beside = |name| transcript.with_file_name(name);
        let login = write(&sandbox, ".codex/auth.json", key('B'));
        let elsewhere = sandbox.write("one/a.txt", "a").with_file_name("back");
        symlink(transcript.parent().unwrap(), elsewhere);
        symlink(sandbox.path("one"), beside("there"));
        symlink(&transcript, beside("again.jsonl"));
        symlink(sandbox.path("home"), beside("up"));
        symlink("itself", beside("itself"));
        symlink("deleted.txt", beside("latest"));
        symlink(&login, beside("login.jsonl"));
        symlink(login.parent().unwrap(), beside("other-client"));

        let report = secrets(&sandbox);
        assert_eq!(report["secrets"].as_array().unwrap().len(), 1);
        assert_eq!(names(&report["secrets"][0]["places"]), [format!("{SESSION}.jsonl")]);
        assert_eq!(names(&report["coverage"]["skipped"]), ["itself", "latest", "up"]);
        assert_eq!(report["coverage"]["complete"], true);
    }
}
