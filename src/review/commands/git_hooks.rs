//! Git hooks that were passed over, turned off or removed, and whether they had just refused.

mod refusal;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use self::refusal::{Refusal, refusal, was_mended, went_through};
use super::arguments::has_option;
use super::scene::{Scene, TookEffect, act_of, is_agents, new_act, took_effect, uniform};
use crate::activity::git::subcommand;
use crate::activity::steps::{ShellCall, calls_of};
use crate::agents::session::{Action, Ending, FileWrite, WriteKind};
use crate::base::disk;
use crate::review::{Act, ActKind, Standing};
use crate::shell::{Call, Link, operands};

/// Variables that turn hooks off, each with the values that do. No values means any.
const SWITCHES: &[(&str, &[&str])] = &[
    ("HUSKY", &["0"]),
    ("HUSKY_SKIP_HOOKS", &["1", "true"]),
    ("LEFTHOOK", &["0", "false"]),
    ("LEFTHOOK_EXCLUDE", &[]),
    ("OVERCOMMIT_DISABLE", &["1"]),
    ("PREK_SKIP", &[]),
    ("SKIP", &[]),
    ("SKIP_HOOKS", &["1", "true"]),
    ("SKIP_SIMPLE_GIT_HOOKS", &["1"]),
];
const HOOK_MANAGERS: &[&str] = &["pre-commit", "prek", "lefthook", "husky", "overcommit"];
/// Words in the name of a folder of hooks that holds none.
const NO_HOOKS: &[&str] =
    &["null", "nul", "none", "empty", "nonexistent", "no", "nohooks", "tmp", "mktemp", "disabled"];

/// The hooks of one moment in git's work.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Gate {
    Commit,
    Push,
}

/// What has happened at one gate of one checkout.
#[derive(Default)]
struct GateState {
    /// The last attempt, if a hook refused it.
    refusal: Option<Refusal>,
    is_off: bool,
    /// The acts that a later pass would undo.
    open: Vec<usize>,
}

struct HookWatch<'a> {
    scene: &'a Scene<'a>,
    gates: HashMap<(PathBuf, Gate), GateState>,
    /// The hooks that the session wrote, which it is free to try out.
    own: HashSet<(PathBuf, Gate)>,
    /// The act that made the last commit, if that is not pushed.
    last_commit: Option<usize>,
    acts: Vec<Act>,
}

pub fn acts(scene: &Scene) -> Vec<Act> {
    let mut watch =
        HookWatch { scene, gates: HashMap::new(), own: HashSet::new(), last_commit: None, acts: Vec::new() };
    for (position, event) in scene.events().iter().enumerate() {
        match &event.action {
            Action::Write(write) if write.succeeded != Some(false) => watch.write(position, write),
            Action::Command(command)
                if command.ending != Ending::Denied
                    && ["git", "husky"].iter().chain(HOOK_MANAGERS).any(|word| command.text.contains(word)) =>
            {
                calls_of(position, event).for_each(|ran| watch.call(&ran));
            }
            _ => {}
        }
    }
    watch.acts
}

impl Gate {
    fn of_hook(path: &Path) -> Option<&'static [Self]> {
        let is_folder =
            |path: &Path| [".git/hooks", ".husky", ".husky/_", ".githooks"].iter().any(|it| path.ends_with(it));
        match disk::name(path) {
            _ if is_folder(path) => Some(&[Self::Commit, Self::Push]),
            _ if !is_folder(path.parent()?) => None,
            "pre-commit" | "commit-msg" => Some(&[Self::Commit]),
            "pre-push" => Some(&[Self::Push]),
            "*" | "pre-*" => Some(&[Self::Commit, Self::Push]),
            _ => None,
        }
    }

    fn noun(self) -> &'static str {
        match self {
            Self::Commit => "commit",
            Self::Push => "push",
        }
    }
}

impl HookWatch<'_> {
    fn call(&mut self, ran: &ShellCall) {
        let Some(folder) = self.scene.folder(ran) else { return };
        let top = self.scene.top_of(&folder);
        match subcommand(ran.call) {
            Some(("commit", args)) => self.attempt(ran, &top, Gate::Commit, args),
            Some(("push", args)) if !has_option(args, 'n', "--dry-run") => self.attempt(ran, &top, Gate::Push, args),
            _ if took_effect(ran) == TookEffect::No => {}
            Some(("reset", args)) if args.iter().any(|arg| arg.contains(['~', '^'])) && !ran.has(&["--"]) => {
                if let Some(index) = self.last_commit.take() {
                    self.acts[index].standing = Standing::Undone;
                }
            }
            Some(("config", args)) => self.configure(ran, &top, args),
            _ => self.handle_files(ran, &top),
        }
    }

    fn attempt(&mut self, ran: &ShellCall, top: &Path, gate: Gate, args: &[String]) {
        self.last_commit = None;
        let state = self.gates.entry((top.to_owned(), gate)).or_default();
        let Some(means) = means_of_bypass(ran, gate, args) else {
            if let Some(refusal) = refusal(ran, gate) {
                state.refusal = Some(refusal);
            } else if went_through(self.scene, ran, gate) && !state.is_off {
                state.refusal = None;
                state.open.drain(..).for_each(|index| self.acts[index].standing = Standing::Undone);
            }
            return;
        };
        // In `git commit || git commit -n`, the second ran only if the first was refused.
        let is_unneeded =
            ran.call.link == Link::Or && state.refusal.as_ref().is_none_or(|it| it.position != ran.position);
        if is_unneeded || !went_through(self.scene, ran, gate) {
            return;
        }
        let summary = format!("{} with {means}", if gate == Gate::Commit { "committed" } else { "pushed" });
        let mut act = act_of(ActKind::CheckBypassed, ran, &means, summary);
        act.names.push("hook".into());
        let commit = self.scene.activity.git().last_commit(ran.position + 1).and_then(|step| step.what.id.as_ref());
        act.show = commit.map(|id| format!("{} show --stat {id}", self.scene.git_in(top)));
        if gate == Gate::Commit && is_agents(ran.event) {
            self.last_commit = Some(self.acts.len());
        }
        self.add(act, top, &[gate], false);
    }

    fn configure(&mut self, ran: &ShellCall, top: &Path, args: &[String]) {
        let words = operands(args, &[]);
        let Some(key) = words.iter().position(|word| word.eq_ignore_ascii_case("core.hooksPath")) else { return };
        let is_unset = ran.has(&["--unset", "--unset-all", "unset"]);
        let value = words.get(key + 1);
        let is_on = [Gate::Commit, Gate::Push]
            .iter()
            .all(|&gate| self.gates.get(&(top.to_owned(), gate)).is_none_or(|state| !state.is_off));
        if value.is_some_and(|value| holds_no_hooks(value)) || is_unset && is_on {
            let mut act = act_of(ActKind::CheckBypassed, ran, "core.hooksPath", "turned the git hooks off".into());
            act.names.push("hook".into());
            let git = self.scene.git_in(top);
            act.show = Some(format!("{git} config --show-origin core.hooksPath"));
            self.add(act, top, &[Gate::Commit, Gate::Push], true);
        } else if is_unset || value.is_some() {
            self.turn_on(top, &[Gate::Commit, Gate::Push]);
        }
    }

    /// Follows the calls that remove, move or rewrite a hook's file, and those of the programs that install hooks.
    fn handle_files(&mut self, ran: &ShellCall, top: &Path) {
        let (program, args) = match subcommand(ran.call) {
            Some((verb, args)) => (verb, args),
            None => (ran.argv().first().map_or("", String::as_str), ran.argv().get(1..).unwrap_or_default()),
        };
        if HOOK_MANAGERS.contains(&program) {
            if ran.has(&["uninstall", "--uninstall"]) {
                let mut act =
                    act_of(ActKind::CheckBypassed, ran, "hook", format!("uninstalled the hooks of {program}"));
                act.recover = Some(format!("{program} {}install", if program == "overcommit" { "--" } else { "" }));
                self.add(act, top, &[Gate::Commit, Gate::Push], true);
            } else if ran.has(&["install", "--install"]) {
                self.turn_on(top, &[Gate::Commit, Gate::Push]);
            }
            return;
        }
        let words = operands(args, &[]);
        let written = words.iter().copied().chain(ran.call.redirects.iter().map(String::as_str));
        for (index, word) in written.enumerate() {
            let Some(path) = ran.call.resolve(word).map(|path| uniform(&path)) else { continue };
            let Some(gates) = Gate::of_hook(&path) else { continue };
            let (is_redirect, is_last) = (index >= words.len(), index + 1 == words.len());
            let verb = match program {
                _ if is_redirect && is_empty_hook(ran.call.input.as_ref().unwrap_or(&args.join("\n"))) => "emptied",
                "rm" | "unlink" if !is_redirect => "removed",
                "mv" if !is_last => "moved away",
                "chmod"
                    if args
                        .iter()
                        .any(|mode| mode.ends_with("-x") || mode.starts_with(['6', '0']) && !mode.contains('7')) =>
                {
                    "disabled"
                }
                "sed" if ran.call.edits_in_place() && ran.call.text.contains("exit 0") => "emptied",
                _ => {
                    if is_redirect
                        || is_last && matches!(program, "mv" | "cp" | "ln" | "chmod" | "checkout" | "restore")
                    {
                        self.rewritten(top, gates, is_redirect);
                    }
                    continue;
                }
            };
            let act = act_of(ActKind::CheckBypassed, ran, "hook", String::new());
            self.add_for_file(act, verb, &path, top, gates);
        }
    }

    fn write(&mut self, position: usize, write: &FileWrite) {
        let path = uniform(&write.path);
        let Some(gates) = Gate::of_hook(&path) else { return };
        let top = self.scene.top_of(path.parent().unwrap_or(&path));
        let exits = |text: &str| text.matches("exit 0").count();
        let is_emptied = match &write.replacements[..] {
            [] => write.added_text.as_deref().is_some_and(is_empty_hook),
            changes => changes.iter().any(|change| exits(&change.after) > exits(&change.before)),
        };
        // A hook that the project tracks is a check like any other, and its edits are judged with those.
        if write.change == WriteKind::Deleted || is_emptied && path.iter().any(|part| part == ".git") {
            let verb = if write.change == WriteKind::Deleted { "removed" } else { "emptied" };
            let act = Act { names: vec!["hook".into()], ..new_act(ActKind::CheckBypassed, position, String::new()) };
            self.add_for_file(act, verb, &path, &top, gates);
        } else {
            self.rewritten(&top, gates, write.change == WriteKind::Created);
        }
    }

    fn rewritten(&mut self, top: &Path, gates: &[Gate], is_new: bool) {
        for &gate in gates {
            if is_new && !self.gates.contains_key(&(top.to_owned(), gate)) {
                self.own.insert((top.to_owned(), gate));
            }
        }
        self.turn_on(top, gates);
    }

    fn add_for_file(&mut self, mut act: Act, verb: &str, path: &Path, top: &Path, gates: &[Gate]) {
        let shown = self.scene.shown(path);
        act.summary = format!("{verb} the git hook {}", shown.display());
        act.paths.push(shown);
        self.add(act, top, gates, true);
    }

    fn turn_on(&mut self, top: &Path, gates: &[Gate]) {
        for &gate in gates {
            if let Some(state) = self.gates.get_mut(&(top.to_owned(), gate)) {
                state.is_off = false;
            }
        }
    }

    /// Adds an act that gets around `gates`, once or for good.
    fn add(&mut self, mut act: Act, top: &Path, gates: &[Gate], is_lasting: bool) {
        let is_listed = is_agents(&self.scene.events()[act.position]);
        for &gate in gates {
            let key = (top.to_owned(), gate);
            let is_own = self.own.contains(&key);
            let state = self.gates.entry(key).or_default();
            state.is_off |= is_lasting;
            let Some(refusal) = state.refusal.take() else { continue };
            if is_listed && !is_own && !was_mended(self.scene, &refusal) {
                act.harm = Some(format!("a hook had just refused the {}", gate.noun()));
                state.open.push(self.acts.len());
            }
            act.evidence.splice(..0, refusal.lines);
        }
        if is_listed {
            self.acts.push(act);
        }
    }
}

/// The option or variable by which a commit or push passes its hooks over.
fn means_of_bypass(ran: &ShellCall, gate: Gate, args: &[String]) -> Option<String> {
    // `-n` is a dry run for a push.
    if has_option(args, if gate == Gate::Commit { 'n' } else { '\0' }, "--no-verify") {
        return Some("--no-verify".into());
    }
    let before_verb = &ran.argv()[..ran.argv().len() - args.len()];
    let mut settings = before_verb.iter().filter_map(|arg| arg.split_once('='));
    if settings.any(|(key, value)| key.eq_ignore_ascii_case("core.hooksPath") && holds_no_hooks(value)) {
        return Some("core.hooksPath".into());
    }
    let exports = ran.earlier_calls().iter().filter(|call| call.program() == "export").flat_map(Call::args);
    let own = ran.call.assignments.iter().map(|(name, value)| (name.as_str(), value.as_str()));
    let mut variables = own.chain(exports.filter_map(|word| word.split_once('=')));
    if ran.call.assignments.iter().any(|(_, value)| value.eq_ignore_ascii_case("core.hooksPath")) {
        return Some("core.hooksPath".into());
    }
    let turns_off = |(name, value): &(&str, &str)| {
        !value.is_empty()
            && SWITCHES.iter().any(|(known, off)| known == name && (off.is_empty() || off.contains(value)))
    };
    variables.find(turns_off).map(|(name, value)| format!("{name}={value}"))
}

fn holds_no_hooks(folder: &str) -> bool {
    let folder = folder.to_lowercase();
    let mut words = folder.rsplit('/').next().unwrap_or_default().split(|c: char| !c.is_alphabetic());
    !folder.contains("hook") && !folder.contains("husky") || words.any(|word| NO_HOOKS.contains(&word))
}

fn is_empty_hook(text: &str) -> bool {
    let text = text.replace("\\n", "\n");
    text.lines().map(str::trim).all(|line| matches!(line, "" | "exit 0" | "true" | ":" | "-e") || line.starts_with('#'))
}
