//! The files that the session wrote and removed, with a tool or from the shell.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::git::{subcommand, summary_entry};
use super::named_path::{NamedPath, portable};
use super::steps::{ShellCall, Step, StepResult, Steps, calls_of};
use crate::agents::session::{Action, Command, Event, FileWrite, WriteKind};
use crate::shell::{Complaint, operands};

#[derive(Default)]
pub struct FileLog {
    by_name: HashMap<String, Steps<FileOperation>>,
    all: Steps<FileOperation>,
    /// Changes that a file tool made in the project, outside hidden files, which git often ignores.
    pub edits: Steps<String>,
    /// Files that a diff's or a commit's summary showed as changed, relative to their repository.
    pub summaries: Steps<FileOperation>,
}

#[derive(Debug, Clone)]
pub struct FileOperation {
    pub path: PathBuf,
    /// The path in its [`portable`] form.
    pub key: String,
    pub effect: FileEffect,
    /// The client saw it change during a command that does not name it, such as a generator or a formatter.
    pub is_side_effect: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileEffect {
    Written,
    Removed,
    /// `git rm --cached`.
    Untracked,
}

fn name_in(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

impl FileOperation {
    /// Whether it bears on `path` through a folder or a wildcard.
    fn covers(&self, path: &str, named: &NamedPath) -> bool {
        let folders = |path: &str| path.rmatch_indices('/').map(|(end, _)| end).collect::<Vec<_>>();
        match self.effect {
            FileEffect::Written => folders(&self.key).into_iter().any(|end| named.matches(&self.key[..end])),
            _ if self.key.contains('*') => NamedPath::new(name_in(&self.key)).matches(path),
            _ => folders(path).into_iter().any(|end| end > 0 && NamedPath::new(&path[..end]).matches(&self.key)),
        }
    }
}

impl FileLog {
    pub fn of(events: &[Event], project: Option<&Path>) -> Self {
        let mut log = Self::default();
        let project = project.map(|folder| portable(&folder.to_string_lossy()) + "/").unwrap_or_default();
        for (position, event) in events.iter().enumerate().filter(|(_, event)| !event.is_rewound) {
            if let Action::Write(write) = &event.action {
                let step = Step::of_event(position, event, StepResult::of_write(write), touch_of(write));
                let inside = step.what.key.strip_prefix(&project).filter(|_| step.succeeded());
                let visible = inside.filter(|path| !path.split('/').any(|part| part.starts_with('.')));
                if let Some(path) = visible {
                    log.edits.0.push(Step::of_event(position, event, StepResult::Succeeded, path.into()));
                }
                log.add(step);
            }
            if event.command().is_some_and(|command| may_touch_files(command.searchable_text())) {
                calls_of(position, event).flat_map(|ran| touches(&ran)).for_each(|step| log.add(step));
            }
            if let Some(command) = event.command() {
                log.add_reported(position, event, command);
            }
        }
        log
    }

    /// Adds what the client measured of a command, and what git printed in it.
    fn add_reported(&mut self, position: usize, event: &Event, command: &Command) {
        let step = |what| Step::of_event(position, event, StepResult::Succeeded, what);
        for write in command.changes.iter().flat_map(|changes| &changes.files) {
            let what = touch_of(write);
            let is_side_effect = !command.text.contains(name_in(&what.key));
            self.add(step(FileOperation { is_side_effect, ..what }));
        }
        let sums_up = |call| subcommand(call).is_some_and(|(verb, _)| matches!(verb, "diff" | "commit" | "show"));
        if command.text.contains("git") && command.script().calls.iter().any(sums_up) {
            for (path, is_deleted) in command.output.lines().filter_map(summary_entry) {
                let effect = if is_deleted { FileEffect::Removed } else { FileEffect::Written };
                self.summaries.0.push(step(touch(path.into(), effect)));
            }
        }
    }

    /// All that was done from `start` up to `end`, oldest first.
    pub fn between(&self, start: usize, end: usize) -> impl Iterator<Item = &Step<FileOperation>> {
        self.all.since(start).take_while(move |step| step.position < end)
    }

    fn add(&mut self, step: Step<FileOperation>) {
        self.by_name.entry(name_in(&step.what.key).to_owned()).or_default().0.push(step.clone());
        self.all.0.push(step);
    }

    /// What was done before `position` to the file that the agent calls `path`, newest first.
    pub fn before<'a>(
        &'a self,
        position: usize,
        path: &'a str,
    ) -> impl Iterator<Item = &'a Step<FileOperation>> + Clone {
        let timeline = if path.contains('*') { Some(&self.all) } else { self.by_name.get(name_in(path)) };
        let named = NamedPath::new(path);
        timeline
            .into_iter()
            .flat_map(move |steps| steps.before(position))
            .filter(move |step| named.matches(&step.what.key))
    }

    /// The last thing done to a file in the folder `path`, or to a folder or pattern that takes `path` in.
    pub fn last_around(&self, position: usize, path: &str) -> Option<&Step<FileOperation>> {
        const NEARBY: usize = 100;
        let named = NamedPath::new(path);
        self.all.before(position).take(NEARBY).find(|step| step.what.covers(path, &named))
    }
}

/// Spares most commands the cost of parsing.
fn may_touch_files(text: &str) -> bool {
    #[rustfmt::skip]
const PROGRAMS: &[&str] = &[
    "rm", "rmdir", "unlink", "trash", "mv", "cp", "ln", "install", "rsync", "mkdir", "touch",
    "truncate", "tee", "sponge", "shred", "dd", "curl", "wget", "sed", "gsed", "perl", "ruby", "patch", "apply",
    "applypatch",
];
    let is_program = |word: &str| PROGRAMS.contains(&word);
    text.split('>').skip(1).any(|target| !target.starts_with('&'))
        || text.split(|c: char| !c.is_ascii_alphabetic()).any(is_program)
}

fn touch(path: PathBuf, effect: FileEffect) -> FileOperation {
    FileOperation { key: portable(&path.to_string_lossy()), path, effect, is_side_effect: false }
}

fn touch_of(write: &FileWrite) -> FileOperation {
    touch(
        write.path.clone(),
        if write.change == WriteKind::Deleted { FileEffect::Removed } else { FileEffect::Written },
    )
}

fn touches(ran: &ShellCall) -> Vec<Step<FileOperation>> {
    let (call, mut program, mut args) = (ran.call, ran.call.program(), ran.call.args());
    if let Some((verb @ ("rm" | "mv"), rest)) = subcommand(call)
        && !ran.has(&["-C"])
    {
        (program, args) = (verb, rest);
    }
    let mut named = operands(args, &[]);
    let effect = match program {
        "rm" if ran.has(&["--cached"]) => FileEffect::Untracked,
        "rm" | "rmdir" | "unlink" | "trash" => FileEffect::Removed,
        "mv" => {
            named.pop();
            FileEffect::Removed
        }
        "mkdir" => FileEffect::Written,
        _ => {
            named.clear();
            FileEffect::Written
        }
    };
    let written = call.words_written();
    let others = written.iter().map(String::as_str).filter(|word| !named.contains(word));
    let others = others
        .map(|word| (word, if is_deleted_by_patch(ran, word) { FileEffect::Removed } else { FileEffect::Written }));
    let step =
        |(word, effect): (&str, FileEffect)| Some(ran.step(outcome_for(ran, word), touch(call.resolve(word)?, effect)));
    named.iter().map(|word| (*word, effect)).chain(others).filter_map(step).collect()
}

fn is_deleted_by_patch(ran: &ShellCall, word: &str) -> bool {
    ran.call.program().contains("patch") && ran.command.text.contains(&format!("*** Delete File: {word}\n"))
}

/// One call may fail on one file and succeed on the rest, so a complaint counts only where it names the file.
fn outcome_for(ran: &ShellCall, word: &str) -> StepResult {
    const COMPLAINTS: &[&str] = &[
        "Permission denied",
        "not permitted",
        "Read-only file",
        "Is a directory",
        "not empty",
        "No such file",
        "fatal: ",
    ];
    let from_call = |line: &str| [ran.call.program(), "sh: ", "fatal: "].iter().any(|source| line.contains(source));
    let is_complaint =
        |line: &&str| line.contains(word) && COMPLAINTS.iter().any(|it| line.contains(it)) && from_call(line);
    let is_only_file = operands(ran.call.args(), &[]).len() <= 2 && ran.call.redirects.is_empty();
    if ran.call.program() == "rm" && ran.call.complaint.as_ref().is_some_and(Complaint::is_absence) {
        return StepResult::Unknown;
    }
    match ran.quiet_outcome(&[]) {
        StepResult::Succeeded if ran.call.success_shows && ran.command.exit_code.is_some() => StepResult::Succeeded,
        outcome => match (ran.command.output.lines().find(is_complaint), outcome) {
            // What could not be removed because it is not there is gone all the same.
            (Some(line), _) if line.contains("No such file") && ran.call.program() == "rm" => StepResult::Unknown,
            (Some(line), _) => ran.failure(line),
            (None, StepResult::Failed(_)) if ran.script_failed() && !is_only_file => StepResult::Unknown,
            (None, outcome) => outcome,
        },
    }
}
