//! What a session did, without any payload.

use std::collections::BTreeMap;
use std::path::Path;

use sha2::{Digest, Sha256};

use super::PathAliases;
use super::format::{Prompt, SessionTrace, TracedCommand};
use crate::agents::session::{Action, Actor, Ending, Session};
use crate::base::key::Key;
use crate::base::text::{excerpt, hex};
use crate::detect::Redactor;
use crate::git::holds_repository;
use crate::shell::Call;

const MAX_COMMAND_LENGTH: usize = 160;

/// What the person typed, in order.
pub fn prompts(session: &Session) -> impl Iterator<Item = &str> {
    session.events.iter().filter_map(|event| match (event.actor, &event.action) {
        (Actor::User, Action::Message(text)) => Some(text.as_str()),
        _ => None,
    })
}

impl Prompt {
    pub fn of(text: &str, source: &str) -> Self {
        let text = text.replace("\r\n", "\n");
        Self { sha256: hex(&Sha256::digest(text.trim())), source: source.to_owned() }
    }
}

pub fn of(session: &Session, key: &Key, places: &PathAliases, redactor: &Redactor) -> SessionTrace {
    let cwd = session.cwd.as_deref().unwrap_or(places.root());
    let places =
        places.with_root(cwd.ancestors().find(|folder| cwd.is_dir() && holds_repository(folder)).unwrap_or(cwd));
    let digest = |text: &str| key.fingerprint(format!("session\0{}", places.neutral(text)).as_bytes());
    let name = |path: &Path| places.relative(path);
    let mut trace = SessionTrace {
        agent: session.agent.id.to_owned(),
        id: session.id.clone(),
        start_commit: session.start_commit.clone(),
        ..SessionTrace::default()
    };
    let mut written = BTreeMap::<_, String>::new();
    for event in &session.events {
        match &event.action {
            Action::Command(command) if command.ending != Ending::Denied => {
                trace.commands.push(TracedCommand {
                    command: first_line(&places.shown(&redactor.redact(&command.text))),
                    digest: digest(command.text.trim()),
                    exit_code: command.exit_code,
                });
                let read = command.script().calls.iter().flat_map(Call::files_read);
                trace.files_read.extend(read.map(|path| name(&path)));
            }
            Action::Read(path) => _ = trace.files_read.insert(name(path)),
            Action::Write(write) if write.succeeded != Some(false) => {
                let so_far = written.entry(name(&write.path)).or_default();
                *so_far = digest(&format!("{so_far}\0{}", write.added_text.as_deref().unwrap_or_default()));
            }
            _ => {}
        }
    }
    SessionTrace { files_written: written, ..trace }
}

/// The later lines are often a whole file, in a here-document.
fn first_line(command: &str) -> String {
    let (first, rest) = command.trim().split_once('\n').unwrap_or((command, ""));
    let line = excerpt(first, MAX_COMMAND_LENGTH);
    if rest.is_empty() || line.ends_with('…') { line } else { line + " …" }
}
