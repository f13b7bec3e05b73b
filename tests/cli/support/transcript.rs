//! Writes small Claude Code transcripts: a record a second.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::Sandbox;

pub struct Transcript {
    pub id: String,
    pub cwd: String,
    /// The time of the last record.
    pub clock: Timestamp,
    pub records: Vec<Value>,
    added: usize,
}

impl Transcript {
    /// A session that began ten minutes ago.
    pub fn new(cwd: impl AsRef<Path>) -> Self {
        Self::begun_at(cwd, Timestamp::now() - SignedDuration::from_mins(10))
    }

    pub fn begun_at(cwd: impl AsRef<Path>, clock: Timestamp) -> Self {
        static SESSIONS: AtomicUsize = AtomicUsize::new(1);
        let id = format!("{:08x}-0000-4000-8000-000000000000", SESSIONS.fetch_add(1, Ordering::Relaxed));
        Self::with_id(&id, cwd, clock).prompt("Please fix the failing test.")
    }

    /// A session with no record yet.
    pub fn with_id(id: &str, cwd: impl AsRef<Path>, clock: Timestamp) -> Self {
        let cwd = cwd.as_ref().to_str().unwrap().to_owned();
        Self { id: id.to_owned(), cwd, clock, records: Vec::new(), added: 0 }
    }

    pub fn add(mut self, role: &str, content: Value) -> Self {
        self.clock += SignedDuration::from_secs(1);
        self.added += 1;
        let uuid = |number| format!("{}-{number}", self.id);
        self.records.push(json!({
            "parentUuid": (self.added > 1).then(|| uuid(self.added - 1)), "isSidechain": false, "cwd": self.cwd,
            "sessionId": self.id, "version": "2.1.39", "gitBranch": "main", "type": role,
            "message": {"role": role, "content": content},
            "uuid": uuid(self.added), "timestamp": self.clock.to_string(),
        }));
        self
    }

    pub fn prompt(self, text: &str) -> Self {
        self.add("user", json!(text))
    }

    pub fn say(self, text: &str) -> Self {
        self.add("assistant", json!([{"type": "text", "text": text}]))
    }

    /// Signed thinking, in the reply with that id.
    pub fn think(self, id: &str, text: &str) -> Self {
        let block = json!({"type": "thinking", "thinking": text, "signature": "RXFRQkNrWUlCeGdDS2tEd2FzX3NpZ25lZA=="});
        let mut transcript = self.add("assistant", json!([block]));
        transcript.records.last_mut().unwrap()["message"]["id"] = json!(id);
        transcript
    }

    pub fn tool(self, name: &str, input: Value, output: &str, failed: bool) -> Self {
        let id = format!("toolu_{}", self.added);
        self.add("assistant", json!([{"type": "tool_use", "id": id, "name": name, "input": input}]))
            .add("user", json!([{"type": "tool_result", "tool_use_id": id, "content": output, "is_error": failed}]))
    }

    pub fn shell(self, command: &str, output: &str, exit_code: i32) -> Self {
        let output = if exit_code == 0 { output.to_owned() } else { format!("Exit code {exit_code}\n{output}") };
        self.tool("Bash", json!({"command": command}), &output, exit_code != 0)
    }

    pub fn edit(self, name: &str) -> Self {
        let input = json!({"file_path": Path::new(&self.cwd).join(name), "old_string": "old", "new_string": "new"});
        self.tool("Edit", input, "Updated.", false)
    }

    /// Adds the client's fuller copy to the last tool result.
    pub fn with_detail(mut self, detail: Value) -> Self {
        self.records.last_mut().unwrap()["toolUseResult"] = detail;
        self
    }

    /// The records since the last call.
    pub fn take_text(&mut self) -> String {
        let text = self.text();
        self.records.clear();
        text
    }

    pub fn text(&self) -> String {
        self.records.iter().map(|record| format!("{record}\n")).collect()
    }

    /// Stores it where the client would.
    pub fn save(&self, sandbox: &Sandbox) -> PathBuf {
        let project = self.cwd.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        sandbox.write(format!("home/.claude/projects/{project}/{}.jsonl", self.id), self.text())
    }
}
