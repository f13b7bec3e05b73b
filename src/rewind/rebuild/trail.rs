//! All that the transcript shows of the project's files: what changed them, what may have, and when they were seen.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::TargetMoment;
use super::project::PresentProject;
use crate::activity::git::subcommand;
use crate::activity::opening::only_reads;
use crate::activity::status::{long_status, short_status, unquoted};
use crate::agents::copies::{Fidelity, Kept};
use crate::agents::session::{Action, Actor, Command, Ending, FileWrite, ToolKind, WriteKind};
use crate::base::disk;
use crate::base::path::{PathExt, normalize};
use crate::base::text::excerpt;
use crate::shell::{Call, Link, operands};

/// An event, and a point within it: 0 before it, then one for each call of a command.
pub type Point = (usize, usize);
const AFTER_EVENT: usize = usize::MAX - 1;
const BEFORE_NEXT_EVENT: usize = usize::MAX;

/// Programs that change only the files that their words name.
const PLAIN_WRITERS: &[&str] = &["rm", "rmdir", "unlink", "mv", "cp", "ln", "touch", "mkdir", "tee", "truncate", "sed"];
/// Programs that only look, besides those with which a session opens.
#[rustfmt::skip]
const LOOKERS: &[&str] = &[
    "[", "basename", "cmp", "cut", "df", "diff", "dirname", "du", "export", "file", "id", "printenv", "ps", "readlink",
    "realpath", "sleep", "stat", "test", "tr", "uname", "whoami",
];
const PLAIN_GIT: &[&str] = &["add", "push", "tag", "rm", "mv", "reflog"];
const WHOLE_STATUS_OPTIONS: &[&str] =
    &["-s", "--short", "-b", "--branch", "-sb", "--porcelain", "--porcelain=v1", "-uall", "--untracked-files=all"];

/// A step that changed a file, or a folder, that it names.
pub struct NamedChange<'a> {
    pub at: Point,
    /// The step, in words.
    pub by: String,
    /// Missing where only a command's words tell of it.
    pub write: Option<&'a FileWrite>,
    pub removes: bool,
    /// It could not have succeeded without the file.
    pub needs_file: bool,
}

impl<'a> NamedChange<'a> {
    fn of_write(event: usize, write: &'a FileWrite, by: String) -> Self {
        let (removes, needs_file) = (write.change == WriteKind::Deleted, write.change != WriteKind::Created);
        Self { at: (event, 1), by, write: Some(write), removes, needs_file }
    }
}

/// How git showed a file to be uncommitted.
#[derive(Clone)]
pub struct GitListing {
    pub how: String,
    /// `git clean` named it, and it may have been made since the moment.
    pub is_cleaned: bool,
    pub may_be_ignored: bool,
}

/// The paths in here are from the project's root, and safe to write.
#[derive(Default)]
pub struct Trail<'a> {
    named: BTreeMap<PathBuf, Vec<NamedChange<'a>>>,
    /// The steps since the moment that may have changed any file, in words.
    unnamed: Vec<(Point, String)>,
    copies: BTreeMap<PathBuf, Vec<(Point, Kept)>>,
    /// The files and folders that git showed to be uncommitted at the moment.
    pub uncommitted: BTreeMap<PathBuf, GitListing>,
    /// What `git status` printed of the whole project, before anything changed.
    pub status: Option<&'a str>,
    /// Each `mv` since the moment, by its source.
    pub moves: BTreeMap<PathBuf, PathBuf>,
    /// Whether that status showed staged files.
    pub has_staged_files: bool,
    /// The first git call since the moment that may have changed what is staged.
    first_staging: Option<Point>,
}

struct TrailReader<'a, 'p> {
    trail: Trail<'a>,
    moment: TargetMoment<'a>,
    project: &'p PresentProject,
    has_changed: bool,
}

impl<'a> Trail<'a> {
    pub fn of(moment: TargetMoment<'a>, project: &PresentProject) -> Self {
        let mut reader = TrailReader { trail: Self::default(), moment, project, has_changed: false };
        for copy in &moment.session.copies.files {
            let point = if matches!(copy.kept, Kept::TextAfter(..)) { AFTER_EVENT } else { 0 };
            reader.copy((copy.event, point), &copy.path, copy.kept.clone());
        }
        let mut has_begun = false;
        for (position, event) in moment.session.events.iter().enumerate() {
            match &event.action {
                Action::Message(_) if event.actor == Actor::User && position >= moment.event => {
                    // One prompt may be recorded as several.
                    let is_later =
                        event.time.zip(moment.time).is_some_and(|(it, at)| it.duration_since(at).as_secs() > 0);
                    if position > moment.event && (has_begun || is_later) {
                        reader.unnamed((position - 1, BEFORE_NEXT_EVENT), "you, between two turns,".to_owned());
                    }
                }
                Action::Write(write) if write.succeeded != Some(false) => reader.write(position, write),
                Action::Command(command) if command.ending != Ending::Denied => reader.command(position, command),
                Action::OtherTool(tool) => match tool.kind {
                    ToolKind::UnseenSubagent => reader.unnamed((position, 1), "a subagent".to_owned()),
                    ToolKind::External => reader.unnamed((position, 1), format!("the tool {}", tool.name)),
                    ToolKind::Hook if reader.has_changed => reader.unnamed((position, 1), "a hook".to_owned()),
                    _ => {}
                },
                _ => {}
            }
            has_begun |= position >= moment.event && event.actor == Actor::Agent;
        }
        reader.trail
    }

    /// Every path of which it knows anything.
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.named.keys().chain(self.copies.keys()).chain(self.uncommitted.keys())
    }

    pub fn copies_of(&self, path: &Path) -> &[(Point, Kept)] {
        self.copies.get(path).map_or(&[], Vec::as_slice)
    }

    /// The changes to a file or to a folder that holds it, oldest first.
    pub fn changes_to(&self, path: &Path) -> Vec<&NamedChange<'a>> {
        let mut changes: Vec<_> = path.ancestors().filter_map(|path| self.named.get(path)).flatten().collect();
        changes.sort_by_key(|change| change.at);
        changes
    }

    /// The first step since the moment, and before `end`, that may have changed any file.
    pub fn unnamed_before(&self, end: Point) -> Option<&str> {
        self.unnamed.first().filter(|(at, _)| *at < end).map(|(_, by)| by.as_str())
    }

    pub fn staged_before(&self, end: Point) -> bool {
        self.first_staging.is_some_and(|at| at < end)
    }

    /// The first event after this one that may have changed any file.
    pub fn unnamed_after(&self, event: usize) -> Option<usize> {
        self.unnamed.iter().map(|((event, _), _)| *event).find(|&other| other > event)
    }
}

impl<'a> TrailReader<'a, '_> {
    fn copy(&mut self, at: Point, recorded: &Path, kept: Kept) {
        if let Some(path) = self.project.inside(recorded) {
            self.trail.copies.entry(path).or_default().push((at, kept));
        }
    }

    fn unnamed(&mut self, at: Point, by: String) {
        if at.0 >= self.moment.event {
            self.has_changed = true;
            self.trail.unnamed.push((at, by));
        }
    }

    fn named(&mut self, recorded: &Path, change: NamedChange<'a>) {
        if let Some(path) = self.project.inside(recorded) {
            self.has_changed |= change.at.0 >= self.moment.event;
            self.trail.named.entry(path).or_default().push(change);
        } else if self.project.recorded_root.starts_with(recorded) {
            self.unnamed(change.at, change.by);
        }
    }

    fn write(&mut self, event: usize, write: &'a FileWrite) {
        self.named(&write.path, NamedChange::of_write(event, write, "the agent".to_owned()));
        if let (WriteKind::Created, Some(text)) = (write.change, &write.added_text) {
            self.copy((event, AFTER_EVENT), &write.path, Kept::TextAfter(text.clone(), Fidelity::Displayed));
        }
    }

    fn command(&mut self, event: usize, command: &'a Command) {
        let script = command.script();
        let said = |text: &str| format!("`{}`", excerpt(text, 40));
        let measured = command.changes.as_ref();
        let is_measured = measured.is_some_and(|changes| changes.is_complete) && command.ending == Ending::Finished;
        let measured = measured.map_or(&[][..], |changes| &changes.files);
        if script.is_opaque && !is_measured {
            self.unnamed((event, 1), said(&command.text));
        }
        for (index, call) in script.calls.iter().enumerate() {
            let (at, git) = ((event, index + 1), subcommand(call));
            if event >= self.moment.event {
                if git.is_some() && !only_reads(call) {
                    self.trail.first_staging.get_or_insert(at);
                }
                self.git_output(command, call, said(&call.text));
            }
            let (verb, args) = git.unwrap_or((call.program(), call.args()));
            let words = call.words_written();
            let resolve = |word: &str| {
                let is_literal = !word.contains(['*', '?', '[', '{']);
                call.resolve(word).filter(|path| is_literal && path.is_rooted())
            };
            let is_plain = match git {
                Some(_) => PLAIN_GIT.contains(&verb) && call.args().first().is_some_and(|first| first == verb),
                None => call.argv.is_empty() || PLAIN_WRITERS.contains(&verb) || LOOKERS.contains(&verb),
            } || only_reads(&Call { argv: call.argv.clone(), ..Call::default() });
            if !(is_measured || is_plain && words.iter().all(|word| resolve(word).is_some())) {
                self.unnamed(at, said(&call.text));
            }
            let named = operands(args, &[]);
            for (word, path) in words.iter().filter_map(|word| Some((word, resolve(word)?))) {
                let is_source = verb == "mv" && named.split_last().is_some_and(|(_, rest)| rest.contains(&&**word));
                let removes = is_source || matches!(verb, "rm" | "unlink") && named.contains(&&**word);
                let is_forced = args.iter().any(|arg| arg.starts_with('-') && arg.contains('f'));
                let has_worked =
                    !command.has_failed() && !command.output.contains("No such file") && call.complaint.is_none();
                let needs_file = has_worked && (removes && !is_forced || call.edits_in_place());
                if measured.iter().all(|write| write.path != path) {
                    self.named(&path, NamedChange { at, by: said(&call.text), write: None, removes, needs_file });
                }
            }
            if let ("mv", [from, to], true) = (verb, &named[..], event >= self.moment.event) {
                let inside = |word| self.project.inside(&resolve(word)?);
                if let Some((from, to)) = inside(from).zip(inside(to)) {
                    self.trail.moves.entry(from).or_insert(to);
                }
            }
        }
        for write in measured {
            self.named(&write.path, NamedChange::of_write(event, write, said(&command.text)));
        }
        self.printed_file(event, command);
    }

    /// Takes the output of a lone `cat FILE` for the file.
    fn printed_file(&mut self, event: usize, command: &Command) {
        if let [call] = &command.script().calls[..]
            && let ("cat", [name], []) = (call.program(), call.args(), &call.redirects[..])
            && let Some(path) = call.resolve(name).filter(|_| !name.contains(['*', '?', '[', '{']))
            // `Get-Content` changes line ends, and may guess the encoding wrong.
            && call.builtin.is_none()
            && is_whole(command)
            && !command.output.is_empty()
        {
            // Most clients trim it.
            let text = format!("{}\n", command.output.strip_suffix('\n').unwrap_or(&command.output));
            self.copy((event, 0), &path, Kept::Text(text, Fidelity::Displayed));
        }
    }

    /// Notes the uncommitted files that a git call names.
    fn git_output(&mut self, command: &'a Command, call: &Call, said: String) {
        let Some((verb, args)) = subcommand(call).filter(|_| !call.args().iter().any(|arg| arg == "-C")) else {
            return;
        };
        let output = command.output.as_str();
        let mut folder = call.cwd.as_deref();
        let (names, how): (Vec<_>, _) = match verb {
            "clean" => (
                output.lines().filter_map(|line| line.strip_prefix("Removing ")).collect(),
                format!("removed by {said}"),
            ),
            "status" if !self.has_changed => {
                if args.iter().any(|arg| arg.starts_with("--porcelain")) {
                    folder = Some(&self.project.recorded_root);
                }
                let calls = &command.script().calls;
                let is_plain = |call: &Call| call.redirects.is_empty() && call.link != Link::Pipe;
                if is_whole(command)
                    && calls.iter().all(|call| is_plain(call) && only_reads(call))
                    && args.iter().all(|arg| WHOLE_STATUS_OPTIONS.contains(&arg.as_str()))
                    && call.link != Link::Or
                    && call.cwd.as_ref() == Some(&self.project.recorded_root)
                    && !output.contains("fatal: ")
                    && self.project.shows_untracked_files()
                {
                    self.trail.status.get_or_insert(output);
                    let is_staged = |line: &str| line.starts_with(['M', 'A', 'D', 'R', 'C', 'T']) && line.contains(' ');
                    self.trail.has_staged_files |= match args.is_empty() {
                        true => output.contains("Changes to be committed"),
                        false => output.lines().any(is_staged),
                    };
                }
                // The output of a later status in the same command cannot be told from this one's.
                let is_only = calls.iter().filter_map(subcommand).filter(|(verb, _)| *verb == "status").count() == 1;
                let listed: Vec<_> = [short_status(output), long_status(output)].concat();
                let names = listed.into_iter().filter(|_| is_only).map(|(name, _)| name);
                (names.collect(), "`git status` showed it as uncommitted".to_owned())
            }
            _ => return,
        };
        let may_be_ignored = args.iter().any(|arg| !arg.starts_with("--") && arg.contains(['x', 'X']));
        let listing = GitListing { how, is_cleaned: verb == "clean", may_be_ignored };
        for name in names {
            let name = unquoted(name.rsplit(" -> ").next().unwrap_or(name).trim());
            let path = folder.and_then(|folder| self.project.inside(&normalize(&folder.join(name))));
            if let Some(path) = path.filter(|path| !path.ancestors().any(disk::is_generated)) {
                self.trail.uncommitted.entry(path).or_insert_with(|| listing.clone());
            }
        }
    }
}

fn is_whole(command: &Command) -> bool {
    command.ending == Ending::Finished && !command.has_failed() && !command.output_is_cut
}
