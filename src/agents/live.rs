//! Which history belongs to a client that is running now.

mod open_files;
mod processes;
#[cfg(test)]
#[cfg(target_os = "linux")]
mod tests;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

pub(super) use self::processes::{Processes, RunningProcess};
use super::{AGENTS, HistoryFile, HistoryKind, folders};
use crate::base::host::Host;
use crate::base::observed::Unknown;
use crate::formats::{Json, Parsed, file};

/// The kind of change that is about to be made to a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum WriteMode {
    /// Some bytes are overwritten where they lie. A database counts as replaced, whatever is asked.
    Overwrite,
    /// It is removed, shortened, or another file takes its place.
    Replace,
}

/// A reason why something must be left as it is.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Obstacle {
    /// A clause, such as "its client has this session open (pid 7)".
    pub reason: String,
    /// What the user can do about it, in the imperative.
    pub advice: String,
}

/// A running client, as its own marker or the list of processes shows it.
pub(super) struct RunningClient {
    /// Unknown for a lock whose holder cannot be seen.
    pub process: Option<RunningProcess>,
    pub has_open: OpenSessions,
    /// The command that ends it, if it runs in the background although its client seldom does.
    pub stop_command: Option<&'static str>,
}

/// A function that finds a client's running instances by the markers that it keeps.
pub(super) type MarkerReader = fn(&Host, &Processes) -> Vec<RunningClient>;

/// The sessions that a running client may have open.
#[derive(PartialEq, Eq)]
pub(super) enum OpenSessions {
    One(String),
    /// It is a background service, which uses only what all sessions share.
    None,
    /// Any that was written since it started.
    Unknown,
}

/// The clients that run. What was once looked up is kept, so make another after waiting for the user.
pub struct LiveClients {
    host: Host,
    processes: Processes,
    /// In the order of [`AGENTS`].
    clients: Vec<OnceLock<Vec<RunningClient>>>,
}

impl LiveClients {
    pub fn new(host: &Host) -> Self {
        let clients = AGENTS.iter().map(|_| OnceLock::new()).collect();
        Self { host: host.clone(), processes: Processes::new(host), clients }
    }

    /// What running client keeps `file` from being changed.
    pub fn obstacle(&self, file: &HistoryFile, change: WriteMode) -> Option<Obstacle> {
        let change = if file.holds == HistoryKind::Database { WriteMode::Replace } else { change };
        let by_client = || self.clients_of(file).iter().find_map(|client| client.obstacle(file, change));
        self.open_editor(&file.path).or_else(by_client).or_else(|| self.writer(file, change))
    }

    fn clients_of(&self, file: &HistoryFile) -> &[RunningClient] {
        let Some((agent, clients)) = AGENTS.iter().zip(&self.clients).find(|(it, _)| it.name == file.agent) else {
            return &[];
        };
        clients.get_or_init(|| {
            if let Some(marked_clients) = agent.marked_clients {
                return marked_clients(&self.host, &self.processes);
            }
            let running = self.processes.of_program(agent.program);
            running.into_iter().map(|it| RunningClient::new(it, OpenSessions::Unknown)).collect()
        })
    }

    /// VS Code and the editors built on it keep their state in memory, and write it back over any edit.
    fn open_editor(&self, path: &Path) -> Option<Obstacle> {
        let mut editors = path.ancestors().filter(|folder| folder.ends_with("User")).filter_map(Path::parent);
        let (editor, process) = editors.find_map(|editor| Some((editor, self.editor_in(editor)?)))?;
        let name = editor.file_name()?.display();
        Some(Obstacle { reason: format!("{name} is open{}", pid_note(Some(process))), advice: quit(name) })
    }

    fn editor_in(&self, folder: &Path) -> Option<RunningProcess> {
        // The editor's own lock holds a process id. That of its framework is a link to `HOST-PID`.
        let (own, framework) = (folder.join("code.lock"), folder.join("SingletonLock"));
        let in_own = file::read_small(&own).ok().and_then(|bytes| String::from_utf8(bytes).ok());
        let in_link = framework.read_link().ok().and_then(|it| Some(it.to_str()?.rsplit_once('-')?.1.to_owned()));
        let mut locks = [(own, in_own), (framework, in_link)].into_iter();
        locks.find_map(|(lock, pid)| self.processes.author_of(&lock, pid?.trim().parse().ok()?))
    }

    fn writer(&self, file: &HistoryFile, change: WriteMode) -> Option<Obstacle> {
        if change == WriteMode::Overwrite && is_shared_log(file) {
            return None;
        }
        // Even a connection that only reads a database writes to its shared index.
        let mut index = file.path.clone().into_os_string();
        index.push("-shm");
        let writers = [file.path.as_path(), index.as_ref()].into_iter().map(|path| self.processes.holder_of(path));
        let holder = match writers.filter_map(Result::transpose).next()? {
            Ok(holder) => holder,
            // What is overwritten where it lies takes nothing from a writer.
            Err(_) if change == WriteMode::Overwrite => return None,
            Err(Unknown(reason)) => return Some(Obstacle { reason, advice: "fix that, and scrub again".into() }),
        };
        let process = holder.pid.and_then(|pid| self.processes.get(pid));
        let Some((process, name)) = process.and_then(|it| Some((it, self.processes.name(it.pid)?))) else {
            return Some(Obstacle { reason: "another program has it open".into(), advice: quit(file.agent.title) });
        };
        let is_client = file.owner().is_some_and(|agent| agent.program == name.trim_end_matches(".exe"));
        let advice = stop_service(file).filter(|_| is_client).unwrap_or_else(|| quit(name));
        Some(Obstacle { reason: format!("{name} has it open{}", pid_note(Some(process))), advice })
    }
}

impl RunningClient {
    pub fn new(process: RunningProcess, has_open: OpenSessions) -> Self {
        Self { process: Some(process), has_open, stop_command: None }
    }

    pub fn in_session(id: &str, process: Option<RunningProcess>) -> Self {
        Self { process, has_open: OpenSessions::One(id.to_owned()), stop_command: None }
    }

    fn obstacle(&self, file: &HistoryFile, change: WriteMode) -> Option<Obstacle> {
        let (title, pid) = (file.agent.title, pid_note(self.process));
        let stop =
            || self.stop_command.map(|it| format!("run `{it}`, then scrub again")).or_else(|| stop_service(file));
        let is_recent = self.process.is_none_or(|process| process.may_have_written(file.modified));
        if let (OpenSessions::One(id), Some(session)) = (&self.has_open, &file.session) {
            let advice = stop().unwrap_or_else(|| "end that session, then scrub again".to_owned());
            return (id == session)
                .then(|| Obstacle { reason: format!("session {id} is live in {title}{pid}"), advice });
        }
        let is_used = if file.session.is_some() {
            self.has_open == OpenSessions::Unknown && is_recent
        } else if is_shared_log(file) {
            change == WriteMode::Replace
        } else {
            is_recent || matches!(file.holds, HistoryKind::Database | HistoryKind::PromptHistory)
        };
        is_used.then(|| Obstacle {
            reason: format!("{title} is running{pid} and may be using it"),
            advice: stop().unwrap_or_else(|| quit(title)),
        })
    }
}

/// Whether all sessions add to `file`, and only at its end, so that an overwrite cannot collide with them.
fn is_shared_log(file: &HistoryFile) -> bool {
    let has_lines = file.path.extension().is_some_and(|extension| extension == "jsonl");
    file.session.is_none() && (file.holds == HistoryKind::Log || has_lines && file.holds != HistoryKind::Transcript)
}

fn pid_note(process: Option<RunningProcess>) -> String {
    process.map(|process| format!(" (pid {})", process.pid)).unwrap_or_default()
}

fn quit(program: impl std::fmt::Display) -> String {
    format!("quit {program}, then scrub again")
}

/// The advice for a client that quitting alone does not end.
fn stop_service(file: &HistoryFile) -> Option<String> {
    let command = file.owner()?.stop_command?;
    Some(quit(format_args!("{} and run `{command}`", file.agent.title)))
}

/// What `read` makes of a marker that is a JSON document.
pub(super) fn read_marker<T>(path: &Path, read: impl FnOnce(Json) -> Option<T>) -> Option<T> {
    let bytes = file::read_small(path).ok()?;
    read(Parsed::salvaged(&String::from_utf8_lossy(&bytes)).0.root())
}

/// What lies in `folder` with a name that begins and ends so, and the rest of each name.
pub(super) fn markers_in(folder: &Path, prefix: &str, suffix: &str) -> Vec<(PathBuf, String)> {
    let middle = |path: &Path| Some(path.file_name()?.to_str()?.strip_prefix(prefix)?.strip_suffix(suffix)?.to_owned());
    folders::children(folder).into_iter().filter_map(|path| middle(&path).map(|name| (path, name))).collect()
}
