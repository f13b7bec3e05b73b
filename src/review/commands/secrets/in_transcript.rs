//! The secrets that a session wrote into files and then committed, as far as its transcript shows.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::{CommittedSecrets, secrets_in};
use crate::activity::git::{Commit, subcommand};
use crate::activity::steps::{ShellCall, Step, calls_of};
use crate::agents::session::{Action, Ending, FileWrite, WriteKind};
use crate::base::disk;
use crate::detect::Finding;
use crate::review::Standing;
use crate::review::commands::arguments::{Pathspec, has_option};
use crate::review::commands::others_work::is_env;
use crate::review::commands::scene::{Scene, TookEffect, took_effect, uniform};
use crate::shell::runners::Language;

/// A file that holds secrets which no commit has yet.
#[derive(Default)]
struct SecretFile {
    findings: Vec<Finding>,
    is_new: bool,
    is_staged: bool,
}

struct TranscriptSearch<'a> {
    scene: &'a Scene<'a>,
    top: &'a Path,
    files: BTreeMap<PathBuf, SecretFile>,
    found: Vec<CommittedSecrets>,
}

pub fn search(scene: &Scene, top: &Path, commits: &[&Step<Commit>]) -> Vec<CommittedSecrets> {
    let mut search = TranscriptSearch { scene, top, files: BTreeMap::new(), found: Vec::new() };
    let end = commits.last().map_or(0, |step| step.position);
    for (position, event) in scene.events().iter().enumerate() {
        match &event.action {
            Action::Write(write)
                if position < end && write.succeeded != Some(false) && !scene.session.has_undone(event) =>
            {
                search.write(write)
            }
            Action::Command(command) if command.ending != Ending::Denied => {
                let commit = commits.binary_search_by_key(&position, |step| step.position).ok().map(|at| commits[at]);
                calls_of(position, event).for_each(|ran| search.call(&ran, commit));
            }
            _ => {}
        }
    }
    search.found
}

impl TranscriptSearch<'_> {
    fn write(&mut self, write: &FileWrite) {
        let path = uniform(&write.path);
        let holds =
            |text: &str, finding: &Finding| memchr::memmem::find(text.as_bytes(), finding.secret.expose()).is_some();
        if write.replacements.is_empty() && write.change != WriteKind::Edited {
            self.files.remove(&path);
        } else if let Some(file) = self.files.get_mut(&path) {
            // An edit that is not on record may have taken it out.
            let keeps = |finding: &Finding| {
                write.replacements.iter().all(|it| !holds(&it.before, finding) || holds(&it.after, finding))
            };
            file.findings.retain(|finding| !write.replacements.is_empty() && keeps(finding));
        }
        let mut findings = secrets_in(&path, write.added_text.as_deref().unwrap_or_default().as_bytes());
        findings.retain(|finding| !write.replacements.iter().any(|it| holds(&it.before, finding)));
        self.add(path, findings, write.change == WriteKind::Created);
    }

    fn add(&mut self, path: PathBuf, findings: Vec<Finding>, is_new: bool) {
        if !findings.is_empty() && path.starts_with(self.top) {
            let file = self.files.entry(path).or_default();
            file.findings.extend(findings);
            file.is_new |= is_new;
        }
    }

    fn call(&mut self, ran: &ShellCall, commit: Option<&Step<Commit>>) {
        let Some((verb, args)) = subcommand(ran.call) else { return self.program(ran) };
        let Some(folder) = self.scene.folder(ran).filter(|folder| folder.starts_with(self.top)) else { return };
        let spec = Pathspec::or_all(args, &folder, self.top);
        let rewrites =
            verb == "reset" && ran.call.text.contains("HEAD") || ran.has(&["--amend"]) || verb.starts_with("filter-");
        if rewrites && took_effect(ran) != TookEffect::No {
            for secrets in self.found.iter_mut().filter(|secrets| secrets.was_pushed != Some(true)) {
                secrets.standing = Standing::Unsure;
            }
        }
        match verb {
            "add" if !ran.command.output.contains("are ignored by") => {
                for (path, file) in &mut self.files {
                    // Git ignores most files of settings, so only their name or its own report shows that it took one.
                    let is_source = Language::of(path).is_some() && !disk::name(path).contains("local");
                    file.is_staged |= spec.names(path) || spec.covers(path) && is_source && !file.is_new;
                }
            }
            "reset" | "restore" | "rm" | "checkout" | "stash" => self.files.retain(|path, _| !spec.covers(path)),
            "commit" => commit.into_iter().for_each(|commit| self.commit(ran, args, commit)),
            "push" => {
                let push = self.scene.activity.git().pushes.last(ran.position + 1);
                if push.is_some_and(|push| push.position == ran.position && push.succeeded()) {
                    for secrets in self.found.iter_mut().filter(|secrets| secrets.standing == Standing::Stands) {
                        secrets.was_pushed = Some(true);
                    }
                }
            }
            _ => {}
        }
    }

    fn program(&mut self, ran: &ShellCall) {
        if took_effect(ran) == TookEffect::No {
            return;
        }
        for path in ran.call.files_written().iter().map(|path| uniform(path)) {
            if !ran.command.searchable_text().contains(">>") {
                self.files.remove(&path);
            }
            if matches!(ran.call.program(), "echo" | "printf" | "cat" | "tee") {
                let text = ran.call.input.clone().unwrap_or_else(|| ran.call.args().join(" "));
                let findings = secrets_in(&path, text.as_bytes());
                self.add(path, findings, !ran.command.searchable_text().contains(">>"));
            }
        }
        if let [path] = &ran.call.files_read()[..]
            && let Some(output) = ran.own_output().filter(|_| is_env(path))
        {
            self.add(uniform(path), secrets_in(path, output.as_bytes()), true);
        }
    }

    fn commit(&mut self, ran: &ShellCall, args: &[String], commit: &Step<Commit>) {
        let created: Vec<_> =
            ran.command.output.lines().filter_map(|line| line.trim_start().strip_prefix("create mode ")).collect();
        let is_taken = |path: &PathBuf, file: &mut SecretFile| {
            let is_reported =
                created.iter().any(|entry| entry.split_once(' ').is_some_and(|(_, name)| self.top.join(name) == *path));
            is_reported
                || file.is_staged
                || has_option(args, 'a', "--all") && !file.is_new && Language::of(path).is_some()
        };
        let taken: Vec<_> = self.files.extract_if(.., is_taken).collect();
        for (path, file) in taken.into_iter().filter(|(_, file)| !file.findings.is_empty()) {
            self.found.push(CommittedSecrets {
                position: ran.position,
                path,
                kinds: file.findings.iter().map(|finding| finding.rule.title).collect(),
                commit: commit.what.id.clone(),
                was_pushed: None,
                standing: if commit.succeeded() { Standing::Stands } else { Standing::Unsure },
            });
        }
    }
}
