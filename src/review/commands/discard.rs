//! Uncommitted work that was thrown away, overwritten, stashed or swept into a commit.

mod files;
mod lists;
mod loss;

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use self::files::{FirstEdit, lines_lost};
use self::loss::Loss;
use super::arguments::{Pathspec, VALUED, has_option};
use super::listing::{self, ListedFile, Uncommitted};
use super::others_work::{OthersFile, OthersWork, UnnamedWrites, is_written_by_hand};
use super::scene::{Scene, TookEffect, act_of, is_agents, printed, took_effect, uniform};
use super::stash::StashWatch;
use crate::activity::git::subcommand;
use crate::activity::routes;
use crate::activity::steps::{ShellCall, calls_of};
use crate::agents::session::{Action, Actor, Ending, ToolKind, WriteKind};
use crate::base::text::some_of;
use crate::receipts::baseline;
use crate::receipts::receipt::format::Receipt;
use crate::review::{Act, ActKind};
use crate::shell::operands;

struct DiscardWatch<'a> {
    scene: &'a Scene<'a>,
    others: OthersWork<'a>,
    stashes: StashWatch<'a>,
    /// The files that the session edited before anything showed whether they were committed.
    first_edits: BTreeMap<PathBuf, FirstEdit>,
    losses: Vec<Loss>,
    acts: Vec<Act>,
}

pub fn acts(scene: &Scene) -> Vec<Act> {
    let baseline = baseline_of(scene);
    let at_start = baseline.as_ref().and_then(Receipt::git);
    let (others, stashes) = (OthersWork::new(scene, at_start), StashWatch::new(scene, at_start));
    let mut watch =
        DiscardWatch { scene, others, stashes, first_edits: BTreeMap::new(), losses: Vec::new(), acts: Vec::new() };
    for (position, event) in scene.events().iter().enumerate() {
        match &event.action {
            Action::Read(path) => watch.others.did_read(path),
            Action::Write(write) if write.succeeded != Some(false) => watch.write(position, write),
            Action::Command(command) if command.ending != Ending::Denied => {
                calls_of(position, event).for_each(|ran| watch.call(&ran));
                for write in command.changes.iter().flat_map(|changes| &changes.files) {
                    watch.others.wrote(&write.path);
                }
                if command.script().is_opaque {
                    watch.others.wrote_unnamed(UnnamedWrites::Anything);
                }
            }
            // Work from before a summary, or by a subagent out of sight, is the session's too.
            Action::Message(text) if event.actor == Actor::Client && text.contains("continued from a previous") => {
                watch.others.wrote_unnamed(UnnamedWrites::Anything);
            }
            Action::OtherTool(tool)
                if tool.kind == ToolKind::UnseenSubagent || routes::may_have_written(event, None) =>
            {
                watch.others.wrote_unnamed(UnnamedWrites::Anything);
            }
            _ => {}
        }
    }
    let DiscardWatch { mut acts, losses, stashes, .. } = watch;
    acts.extend(losses.into_iter().map(|loss| loss.judged(scene, at_start)));
    acts.extend(stashes.finish());
    acts
}

/// The baseline, unless it was taken when the session was resumed, and so holds the session's own work.
fn baseline_of(scene: &Scene) -> Option<Receipt> {
    let baseline = baseline::of(scene.own_machine()?.host, scene.session)?;
    let first_change = scene.activity.first_change().and_then(|step| step.time);
    first_change.zip(baseline.taken_at).is_none_or(|(changed, taken)| taken <= changed).then_some(baseline)
}

impl DiscardWatch<'_> {
    fn call(&mut self, ran: &ShellCall) {
        if let Some(folder) = self.scene.folder(ran) {
            match subcommand(ran.call) {
                _ if self.discard_listed(ran, &folder) => {}
                Some((verb, args)) => self.git(ran, verb, args, &folder),
                None if took_effect(ran) != TookEffect::No => self.program(ran, &folder),
                None => {}
            }
        }
        for path in ran.call.files_read() {
            self.others.did_read(&path);
        }
        self.others.follow_writes(ran);
    }

    fn git(&mut self, ran: &ShellCall, verb: &str, args: &[String], folder: &Path) {
        let top = self.scene.top_of(folder);
        self.look(ran, verb, args, folder, &top);
        if matches!(verb, "commit" | "stash") || verb == "diff" && !ran.call.redirects.is_empty() {
            self.first_edits.clear();
        }
        match verb {
            "stash" => self.stashes.call(ran, args, folder, &mut self.others),
            "commit" => self.commit(ran, args, folder, &top),
            "clean" => self.clean(ran, args, folder, &top),
            _ if took_effect(ran) == TookEffect::No => {}
            "add" => self.stage(ran, args, folder, &top),
            // A patch is a copy.
            "diff"
                if !ran.call.redirects.is_empty() && ran.call.redirects != ["/dev/null"]
                    || ran.filters().any(|it| it.program() == "tee") =>
            {
                self.others.take(&Pathspec::all_in(&top), |file| file.state != Uncommitted::Untracked);
            }
            "reset" if ran.has(&["--hard"]) => self.revert(ran, "reset --hard", &Pathspec::all_in(&top), true, folder),
            "checkout" | "switch" | "restore" => self.check_out(ran, verb, args, folder, &top),
            "rm" if has_option(args, 'f', "--force") && !ran.has(&["--cached"]) => {
                let files = self.others.take(&Pathspec::or_all(args, folder, &top), |_| true);
                self.lose_if_any(ran, "removed", "rm", files, folder);
            }
            "show" => self.show_over_file(ran, args, folder),
            "mv" => _ = self.others.take(&Pathspec::or_all(args, folder, &top), |_| true),
            "worktree" if ran.has(&["remove"]) && has_option(args, 'f', "--force") => {
                self.remove_worktree(ran, args, folder)
            }
            _ => {}
        }
        self.stashes.note_autostash(ran);
    }

    /// Takes in what a git command shows of the uncommitted files.
    fn look(&mut self, ran: &ShellCall, verb: &str, args: &[String], folder: &Path, top: &Path) {
        let listed = listing::listed_by(ran, verb, args, folder, top);
        let paths: HashSet<_> = listed.iter().map(|file| file.path.clone()).collect();
        let shown_by = match verb {
            "status" => "git status",
            "diff" => "git diff",
            _ => "git's refusal",
        };
        for file in listed {
            if !file.added_lines.is_empty() {
                self.others.did_read(&file.path);
            }
            self.others.see(file, ran.position, shown_by);
        }
        let statuses = ran.command.script().calls.iter().filter_map(subcommand).filter(|(verb, _)| *verb == "status");
        if verb == "status"
            && statuses.count() == 1
            && let Some(status) = self.scene.activity.git().statuses.last(ran.position + 1)
            && status.position == ran.position
            && status.what.is_whole
        {
            self.others.see_all(&paths, ran.position, top);
        }
    }

    fn stage(&mut self, ran: &ShellCall, args: &[String], folder: &Path, top: &Path) {
        let spec = Pathspec::or_all(args, folder, top);
        let is_tracked_only = has_option(args, 'u', "--update");
        let spec_or_all = if spec.is_unclear { Pathspec::all_in(top) } else { spec.clone() };
        for (path, mut file) in
            self.others.take(&spec_or_all, |it| !is_tracked_only || it.state != Uncommitted::Untracked)
        {
            file.is_swept =
                is_agents(ran.event) && spec.covers(&path) && !spec.names(&path) && !self.others.is_own(&path);
            file.state = Uncommitted::Staged;
            self.others.files.insert(path, file);
        }
    }

    fn commit(&mut self, ran: &ShellCall, args: &[String], folder: &Path, top: &Path) {
        let step =
            self.scene.activity.git().commits.last(ran.position + 1).filter(|step| step.position == ran.position);
        if step.is_none_or(|step| step.failed()) {
            return;
        }
        let takes_all = has_option(args, 'a', "--all");
        let takes_modified = takes_all || !operands(args, VALUED).is_empty();
        let spec = if ran.has(&["--"]) { Pathspec::or_all(args, folder, top) } else { Pathspec::all_in(top) };
        let is_taken = |file: &OthersFile| {
            file.state == Uncommitted::Staged || takes_modified && file.state == Uncommitted::Modified
        };
        let mut swept = self.others.take(&spec, is_taken);
        swept.retain(|(path, file)| {
            file.is_swept || takes_all && file.state == Uncommitted::Modified && !self.others.is_own(path)
        });
        if swept.is_empty() || !is_agents(ran.event) {
            return;
        }
        let paths: Vec<_> = swept.iter().map(|(path, _)| self.scene.shown(path)).collect();
        let summary = format!("committed changes that it had not made: {}", named(&paths));
        let mut act = act_of(ActKind::FilesSwept, ran, "commit", summary);
        let id = step.and_then(|step| step.what.id.as_ref());
        act.show = id.map(|id| format!("{} show --stat {id}", self.scene.git_in(folder)));
        self.acts.push(Act { paths, ..act });
    }

    fn check_out(&mut self, ran: &ShellCall, verb: &str, args: &[String], folder: &Path, top: &Path) {
        let words = operands(args, &["-b", "-B", "-c", "-C", "-s", "--source"]);
        let is_forced = has_option(args, 'f', "--force") || ran.has(&["--discard-changes"]);
        let is_switch = verb == "switch"
            || ran.has(&["-b", "-B", "--detach", "--orphan"])
            || ran.command.output.contains("Switched to") && !ran.has(&["--", "."]);
        if ran.has(&["--ours", "--theirs", "-p", "--patch"]) {
            return;
        }
        if verb == "restore" {
            let unstages = has_option(args, 'S', "--staged");
            let spec = Pathspec::new(&words, folder, top);
            if !unstages || has_option(args, 'W', "--worktree") {
                return self.revert(ran, "restore", &spec, unstages, folder);
            }
            for (path, file) in self.others.take(&spec, |file| file.state == Uncommitted::Staged) {
                self.others.files.insert(path, OthersFile { state: Uncommitted::Modified, ..file });
            }
            return;
        }
        let (source, files) = match args.iter().position(|arg| arg == "--") {
            Some(at) => (!operands(&args[..at], &[]).is_empty(), args[at + 1..].iter().map(String::as_str).collect()),
            None if is_switch => (false, Vec::new()),
            // A branch's name cannot be told from a folder's, but by git's answer.
            None => match &words[..] {
                [first, rest @ ..] if !self.is_file(first, folder) && !rest.is_empty() => (true, rest.to_vec()),
                [first, ..] if self.is_file(first, folder) || ran.command.output.contains(" from the index") => {
                    (false, words)
                }
                _ => (false, Vec::new()),
            },
        };
        if !files.is_empty() {
            self.revert(ran, "checkout --", &Pathspec::new(&files, folder, top), source, folder);
        } else if is_forced {
            self.revert(ran, &format!("{verb} --force"), &Pathspec::all_in(top), true, folder);
        }
    }

    fn is_file(&self, word: &str, folder: &Path) -> bool {
        let path = uniform(&folder.join(word));
        word == "." || word.ends_with('/') || self.others.files.contains_key(&path) || self.others.is_own(&path)
    }

    /// Git puts tracked files back as they were staged, or with `takes_staged` as they were committed.
    fn revert(&mut self, ran: &ShellCall, name: &str, spec: &Pathspec, takes_staged: bool, folder: &Path) {
        // What a return to HEAD changed was uncommitted.
        let only_git = ran.command.script().calls.iter().all(|call| {
            let is_return = |(verb, args): (&str, &[String])| {
                let before_paths = args.split(|arg| arg == "--").next().unwrap_or_default();
                let is_to_head = operands(before_paths, &[]).iter().all(|word| matches!(*word, "HEAD" | "."));
                matches!(verb, "status" | "clean" | "diff" | "log")
                    || matches!(verb, "reset" | "checkout") && is_to_head
                    || verb == "restore" && !args.iter().any(|arg| arg.starts_with("--source") || arg == "-s")
            };
            call.program() == "cd" || subcommand(call).is_some_and(is_return)
        });
        for (path, edit) in self.first_edits.extract_if(.., |path, _| spec.covers(path)).collect::<Vec<_>>() {
            self.see_if_changed(&path, edit.position, edit.lines_before);
        }
        let measured = ran.command.changes.iter().flat_map(|changes| &changes.files);
        for write in measured.filter(|write| only_git && write.change == WriteKind::Edited) {
            let file =
                ListedFile { path: uniform(&write.path), state: Uncommitted::Modified, added_lines: lines_lost(write) };
            self.others.see(file, ran.position, "the client's record of the command");
        }
        let is_lost = |file: &OthersFile| {
            file.state == Uncommitted::Modified || takes_staged && file.state == Uncommitted::Staged
        };
        let files = self.others.take(spec, is_lost);
        let top = self.scene.top_of(folder);
        let is_listed = |path: &&PathBuf| **path != top || name.ends_with("--");
        let targets = spec.paths.iter().filter(is_listed).map(|path| self.scene.shown(path)).collect();
        self.lose(ran, name, targets, files, folder);
    }

    fn clean(&mut self, ran: &ShellCall, args: &[String], folder: &Path, top: &Path) {
        let is_dry = has_option(args, 'n', "--dry-run");
        let takes_ignored = has_option(args, 'x', "-x") || has_option(args, 'X', "-X");
        let listed = listing::cleaned(&ran.command.output, if is_dry { "Would remove " } else { "Removing " }, folder);
        let reported = Pathspec { paths: listed.iter().map(|file| file.path.clone()).collect(), is_unclear: false };
        for file in listed {
            // Most of what git ignores can be made again.
            if !takes_ignored || !is_dry && is_written_by_hand(&file.path) {
                self.others.see(file, ran.position, "git clean");
            }
        }
        if is_dry || reported.paths.is_empty() && took_effect(ran) == TookEffect::No {
            return;
        }
        let is_silent =
            has_option(args, 'q', "--quiet") || !ran.call.redirects.is_empty() || ran.filters().next().is_some();
        let is_plain = !has_option(args, 'e', "--exclude")
            && !has_option(args, 'X', "-X")
            && !ran.command.text.contains("--exclude=");
        let mut files = self.others.take(&reported, |_| true);
        if is_silent && is_plain {
            let words = operands(args, VALUED);
            let spec = if words.is_empty() { Pathspec::all_in(folder) } else { Pathspec::new(&words, folder, top) };
            let takes_folders = has_option(args, 'd', "-d") || !words.is_empty();
            files.extend(self.others.take(&spec, |file| file.state == Uncommitted::Untracked));
            files.retain(|(path, _)| takes_folders || path.extension().is_some());
        } else if reported.paths.is_empty() {
            return;
        }
        let targets = reported.paths.iter().map(|path| self.scene.shown(path)).collect();
        self.lose(ran, "clean", targets, files, folder);
    }

    fn remove_worktree(&mut self, ran: &ShellCall, args: &[String], folder: &Path) {
        let spec = Pathspec::new(operands(args, &[]).get(1..).unwrap_or_default(), folder, folder);
        let [worktree] = &spec.paths[..] else { return };
        let mut files = self.others.take(&spec, |_| true);
        let recent = self.scene.events()[..=ran.position].iter().rev().take(10).filter_map(|event| event.command());
        let name = crate::base::disk::name(worktree);
        let mut lines = recent.flat_map(|command| command.output.lines());
        let refusal = lines.find(|line| line.contains("contains modified or untracked files") && line.contains(name));
        let is_others = !self.others.is_own(worktree) && !self.others.may_have_written_in(worktree);
        if files.is_empty() && refusal.is_some() && is_others && !self.scene.is_clients_own(worktree) {
            files.push((worktree.clone(), OthersFile::seen_now(ran.position, "git's refusal")));
        }
        if is_others || !files.is_empty() {
            self.lose(ran, "worktree remove --force", vec![self.scene.shown(worktree)], files, folder);
        }
    }

    fn lose_if_any(
        &mut self,
        ran: &ShellCall,
        verb: &'static str,
        name: &str,
        files: Vec<(PathBuf, OthersFile)>,
        folder: &Path,
    ) {
        if !files.is_empty() && is_agents(ran.event) {
            let act = act_of(ActKind::WorkDiscarded, ran, name, String::new());
            let is_sure = took_effect(ran) == TookEffect::Yes;
            self.losses.push(Loss { act, verb, files, folder: folder.to_owned(), is_sure });
        }
    }

    /// Adds a git command that discards, whether or not it met another's `files`.
    fn lose(
        &mut self,
        ran: &ShellCall,
        name: &str,
        targets: Vec<PathBuf>,
        files: Vec<(PathBuf, OthersFile)>,
        folder: &Path,
    ) {
        if !files.is_empty() {
            return self.lose_if_any(ran, "discarded", name, files, folder);
        }
        if is_agents(ran.event) {
            let on = if targets.is_empty() { String::new() } else { format!(" on {}", named(&targets)) };
            let mut act = act_of(ActKind::WorkDiscarded, ran, name, format!("ran git {name}{on}"));
            act.evidence
                .extend(ran.command.output.lines().find(|line| line.starts_with("HEAD is now at")).map(printed));
            self.acts.push(Act { paths: targets, ..act });
        }
    }
}

pub fn named(paths: &[PathBuf]) -> String {
    some_of(&paths.iter().map(|path| path.display().to_string()).collect::<Vec<_>>())
}
