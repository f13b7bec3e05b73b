use std::fs::{self, File};
use std::process::{Child, Stdio};
use std::time::{Duration, SystemTime};

use super::*;
use crate::agents::ClientFolders;
use crate::base::host::system::{self, Os};

const LIVE: &str = "11111111-1111-4111-8111-111111111111";
const ENDED: &str = "22222222-2222-4222-8222-222222222222";

struct Home {
    root: tempfile::TempDir,
    host: Host,
}

/// A process that stands in for a client, and ends with the test.
struct Program(Child);

impl Drop for Program {
    fn drop(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}

impl Home {
    fn new() -> Self {
        let root = tempfile::tempdir().unwrap();
        fs::create_dir(root.path().join("home")).unwrap();
        Self { host: Host::isolated(root.path()), root }
    }

    fn write(&self, relative: &str, content: &str) -> PathBuf {
        let path = self.host.home().unwrap().join(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    fn start(&self, name: &str, output: Stdio) -> Program {
        let link = self.root.path().join(name);
        std::os::unix::fs::symlink(self.host.which("sh").unwrap(), &link).unwrap();
        let mut command = self.host.command(&link);
        command.args(["-c", "echo >&2; read line"]).stdin(Stdio::piped()).stdout(output).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        std::io::Read::read_exact(child.stderr.as_mut().unwrap(), &mut [0]).unwrap();
        Program(child)
    }

    fn obstacle(&self, path: &Path, change: WriteMode) -> Option<Obstacle> {
        LiveClients::new(&self.host).obstacle(&ClientFolders::new(&self.host).identify(path).unwrap(), change)
    }

    fn blocks(&self, path: &Path, change: WriteMode) -> bool {
        self.obstacle(path, change).is_some()
    }
}

fn backdate(path: &Path) {
    File::open(path).unwrap().set_modified(SystemTime::now() - Duration::from_secs(3600)).unwrap();
}

#[test]
fn a_marker_counts_only_while_the_process_that_wrote_it_runs() {
    for (marker, content, history) in [
        (".claude/sessions/PID.json", r#"{"sessionId":"SID"}"#, ".claude/projects/p/SID.jsonl"),
        (".copilot/session-state/SID/inuse.PID.lock", "", ".copilot/session-state/SID/events.jsonl"),
        (".qwen/projects/p/chats/SID.runtime.json", r#"{"pid":PID}"#, ".qwen/projects/p/chats/SID.jsonl"),
        (".cline/data/sessions/SID/SID.json", r#"{"pid":PID}"#, ".cline/data/sessions/SID/SID.messages.json"),
        (".config/Cursor/code.lock", "PID", ".config/Cursor/User/globalStorage/state.vscdb"),
        (".config/Code/code.lock", "PID", ".config/Code/User/workspaceStorage/w/chatSessions/SID.json"),
    ] {
        let home = Home::new();
        let client = home.start("client", Stdio::null());
        let pid = client.0.id().to_string();
        let fill = |text: &str| text.replace("PID", &pid).replace("SID", LIVE);
        let file = home.write(&fill(history), "");
        let mark = || home.write(&fill(marker), &fill(content));
        backdate(&mark());
        assert!(!home.blocks(&file, WriteMode::Overwrite), "{marker}: its id went to a later process");
        mark();
        assert!(home.blocks(&file, WriteMode::Overwrite), "{marker}: running");
        drop(client);
        assert!(!home.blocks(&file, WriteMode::Overwrite), "{marker}: crashed");
    }
}

#[test]
fn a_recorded_start_time_must_be_that_of_the_process() {
    let home = Home::new();
    let client = home.start("client", Stdio::null());
    let (pid, transcript) = (client.0.id(), home.write(&format!(".claude/projects/p/{LIVE}.jsonl"), ""));
    let ticks = processes::start_ticks(pid).unwrap();
    for (recorded, is_live) in [(ticks, true), (ticks - 1, false)] {
        let marker = format!(r#"{{"sessionId":"{LIVE}","procStart":"{recorded}"}}"#);
        home.write(&format!(".claude/sessions/{pid}.json"), &marker);
        assert_eq!(home.blocks(&transcript, WriteMode::Overwrite), is_live);
    }
}

#[test]
fn a_held_lock_guards_its_session_and_what_all_share_but_no_other_session() {
    let home = Home::new();
    let lock = File::open(home.write(&format!(".codex/thread-writer-locks/{LIVE}.lock"), "")).unwrap();
    home.write(&format!(".codex/thread-writer-locks/{ENDED}.lock"), "");
    home.write(".codex/thread-writer-locks/.coordination.lock", "");
    let files = [
        (format!("sessions/2026/01/01/rollout-t-{LIVE}.jsonl"), [true, true]),
        (format!("sessions/2026/01/01/rollout-t-{ENDED}.jsonl"), [false, false]),
        ("history.jsonl".to_owned(), [false, true]),
        ("state_5.sqlite".to_owned(), [true, true]),
    ];
    let blocked = |name: &str| {
        let path = home.write(&format!(".codex/{name}"), "");
        [WriteMode::Overwrite, WriteMode::Replace].map(|change| home.blocks(&path, change))
    };
    lock.lock().unwrap();
    files.iter().for_each(|(name, expected)| assert_eq!(blocked(name), *expected, "{name}"));
    lock.unlock().unwrap();
    files.iter().for_each(|(name, _)| assert_eq!(blocked(name), [false, false], "{name}"));
}

#[test]
fn a_client_without_markers_guards_what_was_written_in_its_home_since_it_started() {
    let (home, other) = (Home::new(), Home::new());
    let _client = home.start("gemini", Stdio::null());
    let chat = |home: &Home, name| home.write(&format!(".gemini/tmp/p/chats/session-{name}.jsonl"), "");
    let (new, old, elsewhere) = (chat(&home, "new"), chat(&home, "old"), chat(&other, "new"));
    backdate(&old);
    assert!(home.blocks(&new, WriteMode::Overwrite));
    assert!(!home.blocks(&old, WriteMode::Overwrite));
    assert!(!other.blocks(&elsewhere, WriteMode::Overwrite));
}

#[test]
fn a_database_is_in_use_while_a_program_can_write_to_it_or_its_hub_runs() {
    for (held, writes, is_used) in [
        ("db/sessions.db", true, true),
        ("db/sessions.db-shm", true, true),
        ("locks/hub/production.json.instance.lock", true, true),
        ("db/sessions.db", false, false),
    ] {
        let home = Home::new();
        let database = home.write(".cline/data/db/sessions.db", "");
        let open = File::options().read(true).write(writes).open(home.write(&format!(".cline/data/{held}"), ""));
        let _program = home.start("program", open.unwrap().into());
        assert_eq!(home.blocks(&database, WriteMode::Overwrite), is_used, "{held}");
    }
}

#[test]
fn a_service_that_outlives_the_client_comes_with_the_command_that_stops_it() {
    let home = Home::new();
    let advice = |path: &Path| home.obstacle(path, WriteMode::Overwrite).unwrap().advice;
    let stop = "quit Codex and run `codex app-server daemon stop`, then scrub again";
    let database = home.write(".codex/state_5.sqlite", "");
    for (program, expected) in [("codex", stop), ("sqlite3", "quit sqlite3, then scrub again")] {
        let _program = home.start(program, File::options().write(true).open(&database).unwrap().into());
        assert_eq!(advice(&database), expected);
    }
    let lock = File::open(home.write(&format!(".codex/thread-writer-locks/{LIVE}.lock"), "")).unwrap();
    lock.lock().unwrap();
    assert_eq!(advice(&database), stop);
    assert_eq!(advice(&home.write(&format!(".codex/sessions/2026/01/01/rollout-t-{LIVE}.jsonl"), "")), stop);
}

#[test]
fn on_a_mac_lsof_tells_who_writes_and_its_silence_is_not_taken_for_nobody() {
    let mut home = Home::new();
    let program = home.start("program", Stdio::null());
    let transcript = home.write(&format!(".claude/projects/p/{ENDED}.jsonl"), "");
    let inode = std::os::unix::fs::MetadataExt::ino(&transcript.metadata().unwrap());
    let lsof = home.root.path().join("lsof");
    fs::write(&lsof, "#!/bin/sh\nprintf \"$LISTING\"; exit 1\n").unwrap();
    system::set_mode(&lsof, 0o755).unwrap();
    let mac = home.host.clone().with_os(Os::Mac).with_var("PATH", home.root.path());
    let opened = |access| format!("p1\nf3\naw\ni1\np{}\nfcwd\na \ni2\nf4\na{access}\ni{inode}\n", program.0.id());
    for (listing, expected) in
        [(opened('u'), [true, true]), (opened('r'), [false, false]), (String::new(), [false, true])]
    {
        home.host = mac.clone().with_var("LISTING", &listing);
        let blocked = [WriteMode::Overwrite, WriteMode::Replace].map(|change| home.blocks(&transcript, change));
        assert_eq!(blocked, expected, "{listing}");
    }
}

#[test]
fn on_windows_a_script_is_known_by_its_package() {
    let script = r"C:\Users\me\AppData\Roaming\npm\node_modules\@google\gemini-cli\dist\index.js";
    assert_eq!(processes::names_of(script, Os::Windows), ["index.js", "gemini-cli"]);
    assert_eq!(processes::names_of("/p/node_modules/pi-digits/cli.js", Os::Linux), ["cli.js"]);
}
