//! `afterrun scrub` loses nothing, whatever happens to it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rusqlite::Connection;
use serde_json::{Value, json};
use sha2::{Digest, Sha384};

use crate::support::{Run, Sandbox, Transcript, for_sh, set_mode, symlink};

const SESSIONS: usize = 6;
const ROWS: i64 = 40;
const DATABASE: &str = "home/.codex/thread_history_1.sqlite";
const COMPRESSED: &str = "home/.codex/sessions/2026/01/02/rollout-2026-01-02T03-04-05-0a.jsonl.zst";

/// 64 random-looking letters and digits.
fn random(seed: &str) -> String {
    STANDARD.encode(Sha384::digest(seed)).replace(['+', '/'], "7")
}

/// Each secret is recognisable in one session. Its other copies, there and elsewhere, are known only through that one.
struct History {
    sandbox: Sandbox,
    transcripts: Vec<PathBuf>,
    /// In lower case. None may be left.
    pieces: Vec<String>,
}

impl History {
    fn new() -> Self {
        let sandbox = Sandbox::new();
        let password = |session: usize| random(&format!("password {}", session % SESSIONS))[..28].to_owned();
        let (mut transcripts, mut pieces) = (Vec::new(), Vec::new());
        for session in 0..SESSIONS {
            let rows: Vec<_> = (0..8).map(|row| random(&format!("key {session} {row}"))).collect();
            let key = format!("-----BEGIN {0}-----\n{1}\n-----END {0}-----", "PRIVATE KEY", rows.join("\n"));
            let transcript = Transcript::new(sandbox.path(format!("shop{session}")))
                .say(&format!("Trying {} first.", password(session)))
                .shell("cat settings", &format!("DB_PASSWORD={}\n{key}", password(session)), 0)
                .think(&format!("msg_{session}"), &format!("So it is {}.", password(session)))
                .shell("tail id", &rows[5..].join("\n"), 0)
                .say(&format!("Then {} and {}.", password(session + 1).to_lowercase(), &password(session + 3)[..20]));
            transcripts.push(transcript.save(&sandbox));
            pieces.extend(rows.iter().chain([&password(session)]).map(|value| value[2..18].to_lowercase()));
        }
        let passwords: Vec<_> = (0..SESSIONS).map(password).collect();
        let record = json!({"type": "event_msg", "payload": {"message": passwords.join(" and ")}});
        let noise = (0..1000).map(|line| format!("{}\n", json!({"id": random(&line.to_string())})));
        let rollout: String = noise.chain([format!("{record}\n")]).collect();
        sandbox.write(COMPRESSED, zstd::encode_all(rollout.as_bytes(), 1).unwrap());
        let database = Connection::open(sandbox.path(DATABASE)).unwrap();
        database.execute_batch("PRAGMA journal_mode = WAL; CREATE TABLE thread_items (item_json TEXT); BEGIN").unwrap();
        for _ in 0..ROWS {
            database.execute("INSERT INTO thread_items VALUES (?)", [record.to_string()]).unwrap();
        }
        database.execute_batch("COMMIT").unwrap();
        Self { sandbox, transcripts, pieces }
    }

    fn start(&self) -> Child {
        self.sandbox.program(&["scrub", "--yes"]).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
    }

    fn scrub(&self) -> Run {
        self.sandbox.afterrun(&["scrub", "--yes"])
    }

    fn stores(&self) -> Vec<PathBuf> {
        self.transcripts.iter().cloned().chain([COMPRESSED, DATABASE].map(|name| self.sandbox.path(name))).collect()
    }

    /// Every file in the sandbox that holds pieces, with those pieces.
    fn leaks(&self) -> BTreeMap<PathBuf, Vec<&String>> {
        let entries = walkdir::WalkDir::new(self.sandbox.path("")).into_iter().map(Result::unwrap);
        let leaks = entries.filter(|entry| entry.file_type().is_file()).map(|entry| {
            let text = content(entry.path()).to_lowercase();
            (entry.into_path(), self.pieces.iter().filter(|piece| text.contains(*piece)).collect::<Vec<_>>())
        });
        leaks.filter(|(_, pieces)| !pieces.is_empty()).collect()
    }

    /// The length of every record, each of which must parse.
    fn records(&self) -> Vec<usize> {
        let database = Connection::open(self.sandbox.path(DATABASE)).unwrap();
        assert_eq!(database.query_row("PRAGMA integrity_check", [], |row| row.get::<_, String>(0)).unwrap(), "ok");
        let mut rows = database.prepare("SELECT item_json || char(10) FROM thread_items").unwrap();
        let rows = rows.query_map([], |row| row.get::<_, String>(0)).unwrap().map(Result::unwrap);
        let text: String = self.stores()[..=SESSIONS].iter().map(|path| content(path)).chain(rows).collect();
        text.lines().map(|line| serde_json::from_str::<Value>(line).map(|_| line.len()).unwrap()).collect()
    }

    /// Runs `mishap`, and checks that it did no harm and that another run finishes the job.
    fn survives(&self, mishap: impl FnOnce()) {
        let (records, before) = (self.records(), self.leaks());
        assert_eq!(before.len(), self.stores().len());
        mishap();
        // SQLite's own journal is part of the database.
        let is_new = |path: &PathBuf| !before.contains_key(path) && !for_sh(path).contains(DATABASE);
        assert_eq!(self.leaks().into_keys().find(is_new), None);
        assert_eq!(self.records(), records);
        let text: String = self.transcripts.iter().map(|path| content(path)).collect();
        assert!(!text.lines().any(|line| line.contains("\"msg_") && line.contains("SCRUBBED")), "edited, yet sent");

        self.scrub().exits(0);
        assert_eq!(self.leaks(), BTreeMap::new());
        assert_eq!(self.records(), records);
        assert_eq!(self.sandbox.path(COMPRESSED).parent().unwrap().read_dir().unwrap().count(), 1);
    }
}

/// Decompressed as far as it goes, if it is zstd.
fn content(path: &Path) -> String {
    let (bytes, mut decompressed) = (fs::read(path).unwrap(), Vec::new());
    let _ = zstd::stream::copy_decode(bytes.as_slice(), &mut decompressed);
    String::from_utf8_lossy(if decompressed.is_empty() { &bytes } else { &decompressed }).into_owned()
}

/// Kills `child` as soon as `is_due`, unless it ends first.
fn kill_when(mut child: Child, mut is_due: impl FnMut() -> bool) {
    while child.try_wait().unwrap().is_none() && !is_due() {
        std::thread::yield_now();
    }
    child.kill().unwrap();
    child.wait().unwrap();
}

#[test]
fn a_kill_after_any_number_of_changes_loses_nothing() {
    for wanted in 0..=2 * SESSIONS + 2 {
        let history = History::new();
        let stores = history.stores();
        let look = || stores.iter().map(|path| fs::read(path).unwrap()).collect::<Vec<_>>();
        let (mut seen, mut changes) = (look(), 0);
        history.survives(|| {
            kill_when(history.start(), || {
                let now = look();
                changes += now.iter().zip(&seen).filter(|(now, seen)| now != seen).count();
                seen = now;
                changes >= wanted
            });
        });
    }
}

#[test]
fn a_kill_while_recompressing_loses_nothing() {
    let history = History::new();
    let folder = history.sandbox.path(COMPRESSED).with_file_name("");
    history.survives(|| kill_when(history.start(), || folder.read_dir().unwrap().count() > 1));
}

#[test]
#[cfg_attr(windows, ignore = "Windows has no such limit")]
fn a_limit_on_file_size_loses_nothing() {
    for blocks in [0, 1, 3, 70] {
        let history = History::new();
        history.survives(|| {
            let script = format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" scrub --yes");
            let run = Run::of(history.sandbox.command("sh").args(["-c", &script, env!("CARGO_BIN_EXE_afterrun")]));
            assert_ne!(run.status, 0, "{run:#?}");
        });
    }
}

#[test]
fn a_read_only_file_is_named_and_left() {
    let history = History::new();
    let (path, before) = (&history.transcripts[2], content(&history.transcripts[2]));
    history.survives(|| {
        set_mode(path, 0o400);
        assert_ne!(history.scrub().shows("read-only").status, 0);
        assert_eq!(content(path), before);
        set_mode(path, 0o600);
    });
}

#[test]
fn two_scrubs_at_once_do_not_collide() {
    let history = History::new();
    history.survives(|| {
        for mut child in [history.start(), history.start()] {
            assert!(matches!(child.wait().unwrap().code(), Some(0..=3)));
        }
    });
}

#[test]
fn no_link_leads_a_write_out_of_a_store() {
    let history = History::new();
    let (text, project) = (content(&history.transcripts[0]), history.transcripts[0].parent().unwrap());
    let outside = ["soft.jsonl", "hard.jsonl", "folder/inner.jsonl"];
    let outside = outside.map(|name| history.sandbox.write(Path::new("elsewhere").join(name), &text));
    symlink(&outside[0], project.join("soft.jsonl"));
    fs::hard_link(&outside[1], project.join("hard.jsonl")).unwrap();
    symlink(outside[2].parent().unwrap(), project.with_file_name("linked"));

    history.scrub().exits(1).shows("hard link").shows("soft.jsonl");
    assert_eq!(outside.map(|path| content(&path)), [text.as_str(); 3]);
    assert_ne!(content(&history.transcripts[0]), text);
}

#[test]
fn a_file_that_two_sessions_share_by_a_hard_link_is_erased() {
    let history = History::new();
    let text = content(&history.transcripts[0]);
    let first = history.sandbox.write("home/.claude/file-history/first/0a@v1", &text);
    let fork = history.sandbox.write("home/.claude/file-history/fork/0b@v1", "").with_file_name("0a@v1");
    fs::hard_link(first, fork).unwrap();
    history.scrub().exits(0);
    assert_eq!(history.leaks(), BTreeMap::new());
}
