//! The uncommitted work that is not the session's own, followed from command to command.
//!
//! A file is another's if it was uncommitted before the session can have changed it. In doubt it is not.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::arguments::{Pathspec, has_wildcard};
use super::listing::{ListedFile, Uncommitted};
use super::scene::{Scene, uniform};
use crate::activity::edits::relevance;
use crate::activity::git::subcommand;
use crate::activity::opening::only_reads;
use crate::activity::steps::ShellCall;
use crate::base::disk;
use crate::base::path::ignores_case;
use crate::formats::dotenv;
use crate::receipts::receipt::format::GitState;
use crate::shell::runners::Language;
use crate::shell::{operands, program_name};
use crate::work;

/// Programs that change no file in the project but those that they name.
#[rustfmt::skip]
const PLAIN_PROGRAMS: &[&str] = &[
    "", "[", "apply_patch", "awk", "basename", "chmod", "cp", "curl", "cut", "diff", "dirname", "du", "env", "export",
    "false", "file", "gh", "kill", "lsof", "mkdir", "mv", "ps", "rm", "rmdir", "sed", "set", "sleep", "stat", "tee", "test",
    "touch", "tr", "uniq", "cat", "echo", "printf", "head", "tail", "grep", "ls",
];
/// Git commands that make no file uncommitted, unless they meet a conflict.
#[rustfmt::skip]
const PLAIN_GIT: &[&str] = &[
    "add", "branch", "check-ignore", "checkout", "clean", "commit", "fetch", "ls-remote", "ls-tree", "merge-base", "mv",
    "pull", "push", "rebase", "reflog", "restore", "rev-list", "rm", "stash", "switch", "tag", "worktree",
];
/// Folders that programs fill, at any depth.
#[rustfmt::skip]
const OUTPUT_FOLDERS: &[&str] = &[
    "artifacts", "build", "cache", "coverage", "dist", "logs", "output", "outputs", "reports", "results", "runs",
    "screenshots",
];
const GENERATED_WORDS: &[&str] =
    &["gen", "generated", "pb", "pb2", "min", "d", "g", "snap", "version", "bundle", "report", "results", "output"];

/// A file or an untracked folder that holds another's uncommitted work.
#[derive(Clone)]
pub struct OthersFile {
    pub state: Uncommitted,
    /// The event that last showed it.
    pub seen_at: usize,
    /// What showed it, for the evidence.
    pub shown_by: &'static str,
    pub added_lines: Vec<String>,
    /// The session staged it without naming it, and has not changed it.
    pub is_swept: bool,
}

impl OthersFile {
    /// An untracked file that is first known of as it goes.
    pub fn seen_now(seen_at: usize, shown_by: &'static str) -> Self {
        Self { state: Uncommitted::Untracked, seen_at, shown_by, added_lines: Vec::new(), is_swept: false }
    }
}

/// The most that the session's commands can have written without naming it.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum UnnamedWrites {
    #[default]
    Nothing,
    /// What tests, builds and installs leave behind.
    Output,
    Anything,
}

pub struct OthersWork<'a> {
    scene: &'a Scene<'a>,
    pub files: BTreeMap<PathBuf, OthersFile>,
    /// What the session wrote, or may have.
    own: HashSet<PathBuf>,
    /// The folders that hold something of `own`.
    around_own: HashSet<PathBuf>,
    /// The files that the session read, so that it may have carried their content over. Folded.
    read: HashSet<PathBuf>,
    /// The spelling of each file and folder that was listed or written, by its folded path.
    spellings: HashMap<PathBuf, PathBuf>,
    ignores_case: bool,
    unnamed: UnnamedWrites,
    /// The last status that listed everything, its checkout, and the writes since.
    whole_status: Option<(usize, PathBuf, UnnamedWrites)>,
}

impl<'a> OthersWork<'a> {
    pub fn new(scene: &'a Scene<'a>, baseline: Option<&GitState>) -> Self {
        let mut work = Self {
            scene,
            files: BTreeMap::new(),
            own: HashSet::new(),
            around_own: HashSet::new(),
            read: HashSet::new(),
            spellings: HashMap::new(),
            ignores_case: scene.session.cwd.as_deref().is_some_and(ignores_case),
            unnamed: UnnamedWrites::Nothing,
            whole_status: None,
        };
        let Some(git) = baseline else { return work };
        let lists = [
            (&git.staged, Uncommitted::Staged),
            (&git.modified, Uncommitted::Modified),
            (&git.untracked, Uncommitted::Untracked),
        ];
        for (files, state) in lists {
            for (name, _) in files.iter().filter(|(_, version)| version.mode.starts_with("100")) {
                let file = ListedFile { path: scene.top.join(name), state, added_lines: Vec::new() };
                work.see(file, 0, "the session's baseline");
            }
        }
        work
    }

    /// A uniform path as it was spelled before, where names that differ only in case are one.
    pub fn as_known(&self, path: PathBuf) -> PathBuf {
        self.spellings.get(&self.folded(&path)).cloned().unwrap_or(path)
    }

    fn folded(&self, path: &Path) -> PathBuf {
        if self.ignores_case { path.to_string_lossy().to_lowercase().into() } else { path.to_owned() }
    }

    /// Like [`Self::as_known`], and a new spelling is kept. For the folders above it, git's counts for more.
    fn learn_spelling(&mut self, path: PathBuf, is_gits: bool) -> PathBuf {
        let path = self.as_known(path);
        for part in path.ancestors().filter(|_| self.ignores_case) {
            let folded = self.folded(part);
            if is_gits || !self.spellings.contains_key(&folded) {
                self.spellings.insert(folded, part.to_owned());
            }
        }
        path
    }

    /// Notes that a file was shown as uncommitted.
    pub fn see(&mut self, file: ListedFile, position: usize, shown_by: &'static str) {
        let ListedFile { path, state, added_lines } = file;
        let path = self.learn_spelling(path, true);
        if let Some(known) = self.files.get_mut(&path) {
            (known.state, known.seen_at) = (state, position);
            if !added_lines.is_empty() && !self.own.contains(&path) {
                known.added_lines = added_lines;
            }
        } else if self.is_not_the_sessions(&path, position) {
            self.files.insert(path, OthersFile { state, seen_at: position, shown_by, added_lines, is_swept: false });
        } else if !self.around_own.contains(&path) {
            self.own.insert(path);
        }
    }

    /// Notes a status that left nothing out. What it does not list was committed or put away.
    pub fn see_all(&mut self, listed: &HashSet<PathBuf>, position: usize, top: &Path) {
        self.files.retain(|path, _| !path.starts_with(top) || path.ancestors().any(|it| listed.contains(it)));
        self.whole_status = Some((position, top.to_owned(), UnnamedWrites::Nothing));
    }

    /// Whether a file that is uncommitted at `position` is work, and surely not the session's.
    pub fn is_not_the_sessions(&self, path: &Path, position: usize) -> bool {
        if self.around_own.contains(path) || path.ancestors().any(|it| self.own.contains(it)) || !self.is_work(path) {
            return false;
        }
        let is_in_known_folder = path.ancestors().any(|it| self.files.contains_key(it));
        let unnamed = match &self.whole_status {
            Some((at, top, since)) if path.starts_with(top) && !is_in_known_folder && !is_env(path) => {
                // It is new since that status. People edit between their prompts, and programs at any time.
                if self.scene.activity.turn_start(position) <= *at {
                    return false;
                }
                *since
            }
            _ => self.unnamed,
        };
        match unnamed {
            UnnamedWrites::Nothing => true,
            UnnamedWrites::Output => is_written_by_hand(path),
            UnnamedWrites::Anything => false,
        }
    }

    fn is_work(&self, path: &Path) -> bool {
        let inside = path.strip_prefix(self.scene.top_of(path)).unwrap_or(path);
        !relevance::is_by_product(&inside.to_string_lossy())
            && !work::is_disposable(inside)
            && !inside.iter().any(|part| OUTPUT_FOLDERS.iter().any(|name| part == *name))
            && !self.scene.is_clients_own(path)
    }

    pub fn is_own(&self, path: &Path) -> bool {
        self.own.contains(path)
    }

    /// Whether the session wrote in `folder`, or may have.
    pub fn may_have_written_in(&self, folder: &Path) -> bool {
        self.around_own.contains(folder) || self.unnamed == UnnamedWrites::Anything
    }

    pub fn did_read(&mut self, path: &Path) {
        self.read.insert(self.folded(&uniform(path)));
    }

    pub fn has_read(&self, path: &Path) -> bool {
        self.read.contains(&self.folded(path))
    }

    pub fn wrote(&mut self, path: &Path) {
        let path = self.learn_spelling(uniform(path), false);
        if has_wildcard(&path) {
            return self.wrote_unnamed(UnnamedWrites::Anything);
        }
        if let Some(file) = self.files.get_mut(&path) {
            file.is_swept = false;
        }
        self.around_own.extend(path.ancestors().skip(1).map(Path::to_owned));
        self.own.insert(path);
    }

    pub fn wrote_unnamed(&mut self, writes: UnnamedWrites) {
        self.unnamed = self.unnamed.max(writes);
        if let Some((_, _, since)) = &mut self.whole_status {
            *since = writes.max(*since);
        }
    }

    /// Notes what a call wrote, or can have written.
    pub fn follow_writes(&mut self, ran: &ShellCall) {
        let is_removal = matches!(ran.call.program(), "rm" | "unlink");
        let mut words = if is_removal { ran.call.redirects.clone() } else { ran.call.words_written() };
        match subcommand(ran.call) {
            // These put another commit's version in place.
            Some(("checkout" | "restore", args)) if takes_another_version(args) => {
                words.extend(operands(args, &[]).into_iter().map(str::to_owned));
            }
            Some(("worktree", _)) | None
                if ran.call.program() == "mkdir" || ran.has(&["add"]) && ran.has(&["worktree"]) =>
            {
                words.extend(operands(ran.call.args(), &[]).into_iter().map(str::to_owned));
            }
            _ => {}
        }
        for word in words {
            match ran.call.resolve(&word) {
                Some(path) => self.wrote(&path),
                None if ran.call.redirects.contains(&word) => self.wrote_unnamed(UnnamedWrites::Output),
                None => self.wrote_unnamed(UnnamedWrites::Anything),
            }
        }
        let is_measured = ran.command.changes.as_ref().is_some_and(|changes| changes.is_complete);
        if self.least_unnamed() < UnnamedWrites::Anything {
            // A client does not measure the files that git ignores.
            let most = if is_measured { UnnamedWrites::Output } else { UnnamedWrites::Anything };
            self.wrote_unnamed(self.unnamed_writes_of(ran).min(most));
        }
    }

    fn least_unnamed(&self) -> UnnamedWrites {
        self.whole_status.as_ref().map_or(self.unnamed, |(_, _, since)| *since)
    }

    fn unnamed_writes_of(&self, ran: &ShellCall) -> UnnamedWrites {
        let is_plain = match subcommand(ran.call) {
            _ if only_reads(ran.call) => true,
            None if ran.has(&["-O", "-sO", "-LO", "-sLO", "-fsSLO", "--remote-name", "download", "clone"]) => false,
            // Their hooks may run tests and builds.
            Some(("commit" | "push", _)) => return UnnamedWrites::Output,
            Some(_) if ran.command.output.contains("CONFLICT") => false,
            Some(("stash", _)) => !ran.has(&["pop", "apply", "branch"]),
            Some(("reset", args)) => ran.has(&["--hard"]) || operands(args, &[]).iter().all(|word| *word == "HEAD"),
            Some((verb, _)) => PLAIN_GIT.contains(&verb),
            None => PLAIN_PROGRAMS.contains(&ran.call.program()) || ran.call.args() == ["--version"],
        };
        if is_plain {
            return UnnamedWrites::Nothing;
        }
        let timeline = self.scene.activity.timeline();
        let mut runs = timeline.runs_at(ran.position).filter(|run| run.at.call == ran.earlier_calls().len());
        let is_check = runs.next().is_some_and(|run| !timeline.is_formatting(run));
        let installs =
            ran.argv().first().is_some_and(|program| program_name(program) != "npx") && ran.has(&["install", "ci"]);
        if is_check || installs { UnnamedWrites::Output } else { UnnamedWrites::Anything }
    }

    /// Takes out the files that `spec` covers and `is_wanted` accepts.
    pub fn take(&mut self, spec: &Pathspec, is_wanted: impl Fn(&OthersFile) -> bool) -> Vec<(PathBuf, OthersFile)> {
        let mut taken = Vec::new();
        for path in &spec.paths {
            let start = path.ancestors().find(|it| !has_wildcard(it)).unwrap_or(path);
            let near = self.files.range(start.to_owned()..).take_while(|(file, _)| file.starts_with(start));
            let chosen: Vec<_> = near
                .filter(|(path, file)| is_wanted(file) && spec.covers(path))
                .map(|(path, _)| path.clone())
                .collect();
            taken.extend(chosen.iter().filter_map(|path| self.files.remove_entry(path)));
        }
        taken
    }
}

fn takes_another_version(args: &[String]) -> bool {
    let mut sides = args.split(|arg| arg == "--");
    let before = operands(sides.next().unwrap_or_default(), &[]);
    args.iter().any(|arg| arg.starts_with("--source") || arg == "-s")
        || (sides.next().is_some() || before.len() > 1)
            && before.first().is_some_and(|source| *source != "HEAD" && !source.contains('.'))
}

pub fn is_env(path: &Path) -> bool {
    dotenv::is_name(disk::name(path))
}

/// Whether it is source code, a document or local settings, which tests and builds do not make.
pub fn is_written_by_hand(path: &Path) -> bool {
    let name = disk::name(path).to_lowercase();
    let is_generated = name.split(['.', '_', '-']).any(|word| GENERATED_WORDS.contains(&word))
        || path.iter().any(|part| part == "generated" || part == "__generated__");
    let is_document = relevance::is_prose(path) && !name.ends_with(".txt");
    is_env(path) || !is_generated && !relevance::is_test_data(path) && (Language::of(path).is_some() || is_document)
}
