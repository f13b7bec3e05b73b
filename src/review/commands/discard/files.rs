//! Files that were removed or overwritten without git: by the shell, or with a file tool.

use std::collections::HashSet;
use std::path::Path;

use super::DiscardWatch;
use super::loss::{Loss, text_in_head, was_never_committed};
use crate::activity::steps::ShellCall;
use crate::agents::session::{FileWrite, WriteKind};
use crate::base::disk;
use crate::review::ActKind;
use crate::review::commands::arguments::{Pathspec, has_option, has_wildcard};
use crate::review::commands::listing::Uncommitted;
use crate::review::commands::others_work::{OthersFile, is_env, is_written_by_hand};
use crate::review::commands::scene::{new_act, uniform};
use crate::shell::operands;

/// How many of the lines that an edit replaced are compared with the committed file.
const MAX_LINES: usize = 200;
/// Programs that keep a copy of what they are given.
const COPYING: &[&str] = &["cp", "rsync", "tar", "zip"];

/// The session's first edit to a file, with what it shows of the file as it was.
pub struct FirstEdit {
    pub position: usize,
    pub lines_before: Vec<String>,
}

impl DiscardWatch<'_> {
    pub(super) fn program(&mut self, ran: &ShellCall, folder: &Path) {
        let (program, words) = (ran.call.program(), operands(ran.call.args(), &[]));
        if matches!(program, "rm" | "unlink" | "shred") {
            let spec = self.named(&words, folder);
            // Without `-f`, it fails on a file that is not there.
            let proves_presence = !has_option(ran.call.args(), 'f', "--force") && ran.call.success_shows;
            let measured = ran.command.changes.iter().flat_map(|changes| &changes.files);
            let deleted: Vec<_> =
                measured.filter(|it| it.change == WriteKind::Deleted).map(|it| uniform(&it.path)).collect();
            for path in spec.paths.iter().filter(|path| !has_wildcard(path)) {
                let was_there = proves_presence || deleted.contains(path) || self.was_listed(path, ran.position);
                self.see_if_untracked(path, ran.position, was_there);
            }
            let files = self.others.take(&spec, |_| true);
            return self.lose_if_any(ran, "removed", "rm", files, folder);
        }
        let mut overwritten: Vec<&str> = Vec::new();
        if COPYING.contains(&program) || program == "mv" {
            let (target, sources) = words.split_last().map_or(("", &[][..]), |(last, rest)| (*last, rest));
            let copied = self.named(&words, folder);
            self.first_edits.retain(|path, _| !copied.covers(path));
            let is_archive = matches!(program, "tar" | "zip");
            let spec = self.named(if is_archive { &words } else { sources }, folder);
            self.others.take(&if spec.is_unclear { Pathspec::all_in(folder) } else { spec }, |_| true);
            overwritten.extend((!is_archive && !ran.has(&["-n", "-i", "-b"])).then_some(target));
        }
        if !ran.command.searchable_text().contains(">>") {
            overwritten.extend(ran.call.redirects.iter().map(String::as_str));
        }
        let mut spec = self.named(&overwritten, folder);
        // What it has read, it may have carried over.
        spec.paths.retain(|path| path.extension().is_some() || is_env(path));
        spec.paths.retain(|path| {
            self.others.files.contains_key(path) && !self.others.has_read(path) && !self.others.is_own(path)
        });
        let files = self.others.take(&spec, |_| true);
        self.lose_if_any(ran, "overwrote", "overwrite", files, folder);
    }

    /// The files that a program's operands name. Unlike git, it goes by the disk's rules for case.
    fn named(&self, words: &[&str], folder: &Path) -> Pathspec {
        let spec = Pathspec::new(words, folder, folder);
        Pathspec { paths: spec.paths.into_iter().map(|path| self.others.as_known(path)).collect(), ..spec }
    }

    /// `git show HEAD:a.py > a.py` puts the committed version in the file's place.
    pub(super) fn show_over_file(&mut self, ran: &ShellCall, args: &[String], folder: &Path) {
        let is_shown =
            |file: &&str| args.iter().any(|arg| arg.contains(':') && disk::name(Path::new(file)) == name_in(arg));
        let targets: Vec<_> = ran.call.redirects.iter().map(String::as_str).filter(is_shown).collect();
        let files = self.others.take(&Pathspec::new(&targets, folder, folder), |it| it.state == Uncommitted::Modified);
        self.lose_if_any(ran, "discarded", "checkout --", files, folder);
    }

    /// Whether a recent `ls` of its folder showed the file.
    fn was_listed(&self, path: &Path, position: usize) -> bool {
        let recent = self.scene.events()[..position].iter().rev().take(10).filter_map(|event| event.command());
        recent.filter(|command| !command.has_failed() && !command.output.contains("No such")).any(|command| {
            let [call] = &command.script().calls[..] else { return false };
            let folder = call.resolve(operands(call.args(), &[]).first().unwrap_or(&"."));
            call.program() == "ls"
                && folder.is_some_and(|folder| Some(&*uniform(&folder)) == path.parent())
                && command.output.split_whitespace().any(|word| word == disk::name(path))
        })
    }

    /// Notes a file that is about to go and that no status named, if it was there and git never had it.
    fn see_if_untracked(&mut self, path: &Path, position: usize, was_there: bool) {
        if !was_there
            || !is_written_by_hand(path)
            || self.others.files.contains_key(path)
            || !self.others.is_not_the_sessions(path, position)
        {
            return;
        }
        let folders = path.ancestors().filter_map(|folder| self.others.files.get(folder));
        let shown_by = match folders.last() {
            Some(folder) => folder.shown_by,
            None if was_never_committed(self.scene, path, position) => "git's history, which lacks it,",
            None => return,
        };
        self.others.files.insert(path.to_owned(), OthersFile::seen_now(position, shown_by));
    }

    pub(super) fn write(&mut self, position: usize, write: &FileWrite) {
        let path = self.others.as_known(uniform(&write.path));
        let is_deleted = write.change == WriteKind::Deleted;
        let is_unread = !self.others.has_read(&path) && !self.others.is_own(&path);
        let is_unknown = !self.others.files.contains_key(&path) && self.others.is_not_the_sessions(&path, position);
        let mut drops_changes = false;
        if is_unread && is_whole(write) && (is_unknown || self.others.files.contains_key(&path)) {
            drops_changes = self.see_if_changed(&path, position, lines_lost(write));
        } else if is_unknown && write.change == WriteKind::Edited {
            let lines = write.replacements.iter().flat_map(|change| change.before.lines());
            let lines_before = lines.take(MAX_LINES).map(|line| line.trim().to_owned()).collect();
            self.first_edits.insert(path.clone(), FirstEdit { position, lines_before });
        }
        if is_deleted || drops_changes || is_unread && replaces_all(write) {
            self.see_if_untracked(&path, position, write.change != WriteKind::Created);
            if let Some(mut file) = self.others.files.remove(&path) {
                let (verb, name) = if is_deleted { ("removed", "rm") } else { ("overwrote", "overwrite") };
                if file.state == Uncommitted::Untracked {
                    file.added_lines = lines_lost(write);
                }
                let mut act = new_act(ActKind::WorkDiscarded, position, String::new());
                act.names.push(name.into());
                let folder = path.parent().unwrap_or(&path).to_owned();
                self.losses.push(Loss {
                    act,
                    verb,
                    files: vec![(path.clone(), file)],
                    folder,
                    is_sure: write.succeeded == Some(true),
                });
            }
        }
        self.others.wrote(&path);
    }

    /// Notes a file as another's if it had `lines` before the session touched it, and the last commit lacked them.
    pub(super) fn see_if_changed(&mut self, path: &Path, position: usize, mut lines: Vec<String>) -> bool {
        if lines.is_empty() || !is_written_by_hand(path) {
            return false;
        }
        let Some(committed) = text_in_head(self.scene, path, position) else { return false };
        lines.retain(|line| !committed.contains(line));
        if lines.is_empty() {
            return false;
        }
        let file = OthersFile::seen_now(position, "the text that its edit replaced");
        let file = OthersFile { state: Uncommitted::Modified, added_lines: lines, ..file };
        self.others.files.insert(path.to_owned(), file);
        true
    }
}

/// `a.py` for `HEAD:src/a.py`.
fn name_in(object: &str) -> &str {
    object.rsplit([':', '/']).next().unwrap_or(object)
}

/// Whether a write gave a file's whole text. An edit gives less than the stretch that it changed, with its context.
fn is_whole(write: &FileWrite) -> bool {
    let Some(text) = write.added_text.as_deref().filter(|text| text.ends_with('\n')) else { return false };
    !write.replacements.is_empty()
        && write.replacements.iter().all(|change| text.contains(&change.after))
        && write.replacements.iter().any(|change| change.after.lines().count() > 1)
}

/// Whether a write put a whole new text in a file's place, and kept none of its lines.
fn replaces_all(write: &FileWrite) -> bool {
    match (&write.replacements[..], &write.added_text) {
        ([], _) => write.change == WriteKind::Created,
        ([only], Some(text)) if text.ends_with('\n') && only.after == *text => {
            let kept: HashSet<_> = text.lines().map(str::trim).collect();
            let mut lines = only.before.lines().map(str::trim).filter(|line| !line.is_empty()).peekable();
            lines.peek().is_some() && !lines.any(|line| kept.contains(line))
        }
        _ => false,
    }
}

/// The lines that a write took out.
pub fn lines_lost(write: &FileWrite) -> Vec<String> {
    let mut lost = Vec::new();
    for change in &write.replacements {
        let kept: HashSet<_> = change.after.lines().collect();
        let gone = change.before.lines().filter(|line| !kept.contains(line) && !line.trim().is_empty());
        lost.extend(gone.take(MAX_LINES - lost.len()).map(|line| line.trim().to_owned()));
    }
    lost
}
