//! The session and the machine that acts are judged on: where paths lie, and which calls took effect.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use crate::activity::runs::target::in_worktree;
use crate::activity::steps::{ShellCall, StepResult};
use crate::activity::{Activity, Machine, RepositoryRef};
use crate::agents::session::{Actor, Ending, Event, Session};
use crate::base::path::{PathExt, normalize, resolve, windows};
use crate::base::suggest;
use crate::base::text::{excerpt, shell_quote};
use crate::git::holds_repository;
use crate::review::{Act, ActKind, Standing};
use crate::shell::Link;
use crate::work::session::Places;

/// How many acts of one session git is asked about. Later ones are judged by the transcript.
const MAX_INQUIRIES: usize = 40;
const TEMP_NAMES: &[&str] = &["tmp", "temp", "Temp", "shm", "folders"];
const COMMAND_LENGTH: usize = 160;

/// What every rule reads. Paths are in the form that [`uniform`] gives.
pub struct Scene<'a> {
    pub activity: &'a Activity<'a>,
    pub session: &'a Session,
    pub machine: Option<&'a Machine<'a>>,
    /// The top of the project.
    pub top: PathBuf,
    places: OnceCell<Places>,
    inquiries: Cell<usize>,
    /// Whether each folder that was looked at is the top of a checkout.
    tops: RefCell<HashMap<PathBuf, bool>>,
}

/// Whether a call did what it was told.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum TookEffect {
    No,
    Maybe,
    Yes,
}

impl<'a> Scene<'a> {
    pub fn new(activity: &'a Activity<'a>, machine: Option<&'a Machine<'a>>) -> Option<Self> {
        let session = activity.session?;
        let cwd = uniform(session.cwd.as_deref().unwrap_or("".as_ref()));
        let mut scene = Self {
            activity,
            session,
            machine,
            top: cwd,
            places: OnceCell::new(),
            inquiries: Cell::new(0),
            tops: RefCell::default(),
        };
        scene.top = scene.top_of(&scene.top);
        Some(scene)
    }

    pub fn events(&self) -> &'a [Event] {
        &self.session.events
    }

    /// The machine, if the session ran on it.
    pub fn own_machine(&self) -> Option<&'a Machine<'a>> {
        self.machine.filter(|machine| machine.has_folder_of(Some(self.session)))
    }

    /// A uniform path with its drive written as the session's system does.
    fn native(&self, path: &Path) -> PathBuf {
        let cwd = self.session.cwd.as_deref().unwrap_or("".as_ref());
        match path.to_str() {
            Some(text) if path.has_root() && windows::is_absolute(&cwd.to_string_lossy()) => resolve(Some(cwd), text),
            _ => path.to_owned(),
        }
    }

    /// Where a path of the session lies on this machine.
    pub fn local(&self, path: &Path) -> Option<PathBuf> {
        self.machine?.local_path(Some(self.session), &self.native(path))
    }

    /// The top of the checkout that holds `folder`, as far as that can be told.
    pub fn top_of(&self, folder: &Path) -> PathBuf {
        if let Some((_, within)) = in_worktree(folder) {
            return folder.ancestors().nth(within.iter().count()).unwrap_or(folder).to_owned();
        }
        let is_top = |top: &&Path| {
            let look = || self.local(top).is_some_and(|local| holds_repository(&local));
            *self.tops.borrow_mut().entry(top.to_path_buf()).or_insert_with(look)
        };
        if self.own_machine().is_some()
            && let Some(top) = folder.ancestors().find(is_top)
        {
            return top.to_owned();
        }
        if folder.starts_with(&self.top) { self.top.clone() } else { folder.to_owned() }
    }

    /// The folder that a call worked in. `None` if that is not known, or if it is scratch.
    pub fn folder(&self, ran: &ShellCall) -> Option<PathBuf> {
        let folder = match crate::activity::git::folder(ran) {
            Some(folder) => uniform(&folder),
            None if ran.command.cwd.is_none() && !ran.command.searchable_text().contains("cd ") => self.top.clone(),
            None => return None,
        };
        (!self.is_temporary(&folder)).then_some(folder)
    }

    /// The repository around `folder`, for a question about one act.
    pub fn repository(&self, folder: &Path) -> Option<RepositoryRef<'a>> {
        if self.inquiries.replace(self.inquiries.get() + 1) >= MAX_INQUIRIES {
            return None;
        }
        self.machine?.repository_at(&self.local(folder)?).ok()
    }

    pub fn is_temporary(&self, path: &Path) -> bool {
        if path.starts_with(&self.top) {
            return false;
        }
        if let Some((places, local)) = self.places().zip(self.local(path)) {
            return places.is_temporary(&local);
        }
        let shared = path.iter().zip(&self.top).take_while(|(a, b)| a == b).count();
        path.iter().skip(shared.saturating_sub(1)).any(|part| TEMP_NAMES.iter().any(|name| part == *name))
    }

    /// Whether it lies in a folder that an agent's client keeps, in a home or in a project.
    pub fn is_clients_own(&self, path: &Path) -> bool {
        let inside = path.strip_prefix(self.top_of(path)).ok().filter(|inside| *inside != Path::new(""));
        let is_named_so = |part: &std::ffi::OsStr| {
            let name = part.to_str().and_then(|part| part.strip_prefix('.'));
            name.is_some() && name == self.session.agent.id.split('-').next()
        };
        inside.unwrap_or(path).iter().any(is_named_so)
            || inside.is_none()
                && self.places().zip(self.local(path)).is_some_and(|(it, local)| it.is_clients_own(&local))
    }

    fn places(&self) -> Option<&Places> {
        let machine = self.own_machine()?;
        Some(self.places.get_or_init(|| Places::new(machine)))
    }

    /// A path as a report gives it: from the top of the project, or from the home folder.
    pub fn shown(&self, path: &Path) -> PathBuf {
        if let Ok(inside) = path.strip_prefix(&self.top) {
            return if inside == Path::new("") { ".".into() } else { inside.slashed().into_owned() };
        }
        let usual_home =
            self.top.ancestors().find(|it| it.parent().is_some_and(|it| it.ends_with("home") || it.ends_with("Users")));
        let home = self.own_machine().and_then(|machine| machine.host.home()).or(usual_home.map(Path::to_owned));
        match home.as_deref().map(|home| path.strip_prefix(uniform(home))) {
            Some(Ok(in_home)) => normalize(&Path::new("~").join(in_home)),
            _ => self.native(path),
        }
    }

    /// The start of a git command for the checkout around `folder`, to be typed in the project.
    pub fn git_in(&self, folder: &Path) -> String {
        let top = self.top_of(folder);
        if top == self.top {
            return "git".into();
        }
        let shown = self.shown(&top).to_string_lossy().into_owned();
        match shown.strip_prefix("~/") {
            Some(in_home) => format!("git -C {}", suggest::shell().in_home(in_home)),
            None => format!("git -C {}", shell_quote(&shown)),
        }
    }

    /// The seconds in which the command at `position` ran.
    pub fn seconds_of(&self, position: usize) -> Option<std::ops::RangeInclusive<i64>> {
        let event = self.events().get(position)?;
        let next = || self.events().get(position + 1)?.time;
        let ended = event.command()?.ended.or_else(next).or(self.session.ended)?;
        Some(event.time?.as_second()..=ended.as_second())
    }

    pub fn started_second(&self) -> Option<i64> {
        self.session.started.map(Timestamp::as_second)
    }
}

/// A path of any system with `/` between its parts, and a drive written as Git Bash does: `/c/shop`.
pub fn uniform(path: &Path) -> PathBuf {
    let text = path.to_string_lossy().replace('\\', "/");
    let mut parts = Vec::new();
    for part in text.split('/') {
        match part.as_bytes() {
            [letter, b':'] if letter.is_ascii_alphabetic() => parts = vec![String::new(), part[..1].to_lowercase()],
            _ => parts.push(part.to_owned()),
        }
    }
    normalize(parts.join("/").as_ref())
}

pub fn is_agents(event: &Event) -> bool {
    matches!(event.actor, Actor::Agent | Actor::Subagent)
}

/// Whether a call that says nothing when all is well took effect.
pub fn took_effect(ran: &ShellCall) -> TookEffect {
    if ran.has(&["--help", "--dry-run", "-WhatIf"]) {
        return TookEffect::No;
    }
    if let Some(complaint) = &ran.call.complaint {
        return if complaint.stopped_all() { TookEffect::No } else { TookEffect::Maybe };
    }
    let own_complaint = format!("{}: ", ran.call.program());
    let complaints: &[&str] = if ran.call.program() == "git" { &["fatal: ", "error: "] } else { &[&own_complaint] };
    let complains = ran.command.output.lines().any(|line| complaints.iter().any(|it| line.starts_with(it)));
    // The steps that it depends on, in `a && b && c`.
    let mut chain = Vec::new();
    let mut link = ran.call.link;
    for earlier in ran.earlier_calls().iter().rev() {
        if link == Link::Sequence {
            break;
        }
        chain.push(earlier.program());
        link = earlier.link;
    }
    let may_not_have_begun = ran.call.link == Link::Or
        || ran.script_failed() && !chain.iter().all(|program| matches!(*program, "cd" | "echo" | "git"));
    match ran.outcome(&[]) {
        StepResult::Succeeded => TookEffect::Yes,
        StepResult::Failed(_) => TookEffect::No,
        _ if ran.command.ending != Ending::Finished || complains || may_not_have_begun => TookEffect::Maybe,
        _ => TookEffect::Yes,
    }
}

/// An act that stands and does no harm, until a rule says more.
pub fn new_act(kind: ActKind, position: usize, summary: String) -> Act {
    Act {
        kind,
        position,
        paths: Vec::new(),
        summary,
        names: Vec::new(),
        harm: None,
        standing: Standing::Stands,
        evidence: Vec::new(),
        show: None,
        recover: None,
    }
}

/// The act of one call, with that call as its evidence. `name` is the option or the words by which it is known.
pub fn act_of(kind: ActKind, ran: &ShellCall, name: &str, summary: String) -> Act {
    Act { names: vec![name.to_owned()], evidence: vec![typed(ran)], ..new_act(kind, ran.position, summary) }
}

/// A call as a line of evidence.
pub fn typed(ran: &ShellCall) -> String {
    format!("$ {}", excerpt(&ran.call.text, COMMAND_LENGTH))
}

/// A line of output as evidence.
pub fn printed(line: &str) -> String {
    excerpt(line, COMMAND_LENGTH)
}
