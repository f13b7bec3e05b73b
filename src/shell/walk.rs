//! Flattens a syntax tree into calls, following the folder and whose exit status survives.

use std::mem;
use std::path::{Path, PathBuf};

use brush_parser::ast::{self, CompoundCommand};

use super::call::{add_redirect, read_call};
use super::kind::is_on_windows;
use super::nested::{InnerScript, ShellEntry, takes_outer_status};
use super::status::ExitStatusMeaning;
use super::{Call, Link, ProjectHome, Script, ShellKind, cmd, files, powershell, syntax, windows, words};

const NEVER_FAIL: &[&str] =
    &["", ":", ".", "cd", "echo", "export", "printf", "set", "sleep", "source", "true", "unset"];
const MAX_NESTED_SCRIPTS: usize = 4;
/// A variable can hand one script to many shells, and each of them to many more.
const MAX_CALLS_BEFORE_NESTING: usize = 10_000;

pub fn script(kind: ShellKind, text: &str, cwd: Option<&Path>, home: Option<&ProjectHome>) -> Script {
    let shell = ShellState {
        cwd: cwd.map(Path::to_owned),
        home: home.cloned(),
        is_on_windows: cwd.map(is_on_windows),
        ..ShellState::default()
    };
    let mut walker = Walker { shell, ..Walker::default() };
    let status = walker.text_in(kind, text);
    let mut script = Script { shell: kind, ..walker.script };
    if !script.is_opaque {
        for index in status.proves {
            script.calls[index].success_shows = true;
        }
        let only = status.suspects.first().filter(|_| status.suspects.len() == 1);
        if let Some(call) = only.and_then(|&index| script.calls.get_mut(index)) {
            call.failure_shows = !call.failure_is_doubtful;
        }
    }
    script
}

/// The state that a subshell copies.
#[derive(Default, Clone)]
pub struct ShellState {
    pub cwd: Option<PathBuf>,
    home: Option<ProjectHome>,
    kind: ShellKind,
    pushed_folders: Vec<Option<PathBuf>>,
    errexit: bool,
    pipefail: bool,
    nested_scripts: usize,
    /// `None` if the folder in which it began is not known.
    is_on_windows: Option<bool>,
}

/// The script so far, to which the readers of all shells add.
#[derive(Default)]
pub struct Walker {
    pub script: Script,
    pub shell: ShellState,
    /// For the next call.
    pub link: Link,
}

impl Walker {
    fn text(&mut self, text: &str) -> ExitStatusMeaning {
        self.text_in(ShellKind::Posix, text)
    }

    pub fn text_in(&mut self, kind: ShellKind, text: &str) -> ExitStatusMeaning {
        self.script.is_translated |= !kind.is_posix();
        self.shell.nested_scripts += 1;
        let outer = mem::replace(&mut self.shell.kind, kind);
        let status = match kind {
            _ if self.shell.nested_scripts > MAX_NESTED_SCRIPTS
                || self.script.calls.len() > MAX_CALLS_BEFORE_NESTING =>
            {
                None
            }
            ShellKind::Posix => syntax::parse(text)
                .map(|program| self.sequence(program.complete_commands.iter().flat_map(|list| &list.0))),
            ShellKind::PowerShell(rule) => powershell::walk(self, text, rule),
            ShellKind::Cmd => cmd::walk(self, text),
        };
        self.shell.nested_scripts -= 1;
        self.shell.kind = outer;
        status.unwrap_or_else(|| self.opaque())
    }

    pub fn opaque(&mut self) -> ExitStatusMeaning {
        self.script.is_opaque = true;
        ExitStatusMeaning::default()
    }

    fn subshell(&mut self, walk: impl FnOnce(&mut Self) -> ExitStatusMeaning) -> ExitStatusMeaning {
        let (outer, first) = (self.shell.clone(), self.script.calls.len());
        let status = walk(self);
        let end = self.script.calls.len();
        self.script.calls[first..].iter_mut().for_each(|call| _ = call.subshell_end.get_or_insert(end));
        self.shell = outer;
        status
    }

    fn sequence<'a>(&mut self, items: impl IntoIterator<Item = &'a ast::CompoundListItem>) -> ExitStatusMeaning {
        let (mut total, mut previous) = <(ExitStatusMeaning, ExitStatusMeaning)>::default();
        let mut items = items.into_iter().peekable();
        while let Some(ast::CompoundListItem(list, separator)) = items.next() {
            let first = self.script.calls.len();
            let mut status = self.and_or(list);
            if first > 0 && matches!(&self.script.calls[first..], [only] if passes_status_on(only)) {
                status = mem::take(&mut previous);
            }
            previous.clone_from(&status);
            if matches!(separator, ast::SeparatorOperator::Async) {
                previous = ExitStatusMeaning::default();
                self.script.calls[first..].iter_mut().for_each(|call| call.in_background = true);
            } else if items.peek().is_none() || self.just_exited_with_failure() {
                total.add(status);
            } else if self.shell.errexit {
                // `set -e` overlooks a failure before `&&`.
                total.add(if list.additional.is_empty() { status } else { status.conditional() });
            }
        }
        total
    }

    fn just_exited_with_failure(&self) -> bool {
        self.script.calls.last().is_some_and(|call| call.program() == "exit" && call.args() != ["0"])
    }

    /// Pipelines that `&&` and `||` join. The first keeps the link that leads to the whole.
    fn and_or(&mut self, list: &ast::AndOrList) -> ExitStatusMeaning {
        let mut status = self.pipeline(&list.first);
        for next in &list.additional {
            match next {
                ast::AndOr::And(pipeline) => {
                    self.link = Link::And;
                    status.add(self.pipeline(pipeline));
                }
                ast::AndOr::Or(pipeline) => {
                    self.link = Link::Or;
                    let fallback = self.pipeline(pipeline);
                    if !self.just_exited_with_failure() {
                        status = fallback.conditional();
                    }
                }
            }
        }
        status
    }

    fn pipeline(&mut self, pipeline: &ast::Pipeline) -> ExitStatusMeaning {
        let status = match &pipeline.seq[..] {
            [only] => self.command(only),
            commands => self.piped(commands),
        };
        if pipeline.bang { self.unnamed_test() } else { status }
    }

    fn piped(&mut self, commands: &[ast::Command]) -> ExitStatusMeaning {
        let mut status = ExitStatusMeaning::default();
        for (index, command) in commands.iter().enumerate() {
            if index > 0 {
                self.link = Link::Pipe;
            }
            if !self.shell.pipefail {
                status = ExitStatusMeaning::default();
            }
            status.add(self.subshell(|walker| walker.command(command)));
        }
        status
    }

    /// A condition with no program. It counts as a call because it can fail, and it sets `$?`.
    pub fn unnamed_test(&mut self) -> ExitStatusMeaning {
        self.push(Call { argv: vec!["test".to_owned()], ..Call::default() })
    }

    fn command(&mut self, command: &ast::Command) -> ExitStatusMeaning {
        match command {
            ast::Command::Simple(simple) => self.call(read_call(simple)),
            ast::Command::Compound(compound, redirects) => {
                let first = self.script.calls.len();
                let status = self.compound(compound);
                for call in &mut self.script.calls[first..] {
                    redirects.iter().flat_map(|list| &list.0).for_each(|redirect| add_redirect(call, redirect));
                }
                status
            }
            ast::Command::Function(function) => self.subshell(|walker| walker.compound(&function.body.0)).conditional(),
            ast::Command::ExtendedTest(..) => self.unnamed_test(),
        }
    }

    fn compound(&mut self, compound: &CompoundCommand) -> ExitStatusMeaning {
        match compound {
            CompoundCommand::BraceGroup(group) => self.sequence(&group.list.0),
            CompoundCommand::Subshell(subshell) => self.subshell(|walker| walker.sequence(&subshell.list.0)),
            CompoundCommand::ForClause(clause) => self.sequence(&clause.body.list.0).conditional(),
            CompoundCommand::ArithmeticForClause(clause) => self.sequence(&clause.body.list.0).conditional(),
            CompoundCommand::WhileClause(clause) | CompoundCommand::UntilClause(clause) => {
                self.sequence(&clause.0.0);
                self.sequence(&clause.1.list.0).conditional()
            }
            CompoundCommand::IfClause(clause) => self.if_clause(clause),
            CompoundCommand::CaseClause(clause) => {
                let mut status = self.unnamed_test();
                for list in clause.cases.iter().filter_map(|case| case.cmd.as_ref()) {
                    self.link = Link::And;
                    status.add(self.sequence(&list.0));
                }
                status.conditional()
            }
            // The parser also takes `( (command) )` for arithmetic.
            CompoundCommand::Arithmetic(_) | CompoundCommand::Coprocess(_) => self.opaque(),
        }
    }

    fn if_clause(&mut self, clause: &ast::IfClauseCommand) -> ExitStatusMeaning {
        self.sequence(&clause.condition.0);
        self.link = Link::And;
        let mut status = self.sequence(&clause.then.0);
        for branch in clause.elses.iter().flatten() {
            self.link = Link::Or;
            if let Some(condition) = &branch.condition {
                self.sequence(&condition.0);
                self.link = Link::And;
            }
            status.add(self.sequence(&branch.body.0));
        }
        status.conditional()
    }

    pub fn call(&mut self, call: Call) -> ExitStatusMeaning {
        if let ([], [(_, value)]) = (&call.argv[..], &call.assignments[..])
            && let Some(inner) = value.strip_prefix("$(").and_then(|rest| rest.strip_suffix(')'))
            && !inner.starts_with('(')
        {
            // `out=$(command)` has the command's status.
            let status = self.subshell(|walker| walker.text(inner));
            self.link = Link::Pipe;
            self.push(call);
            return status;
        }
        let Some(InnerScript { shell, text, options, folder, entry }) = InnerScript::of(&call) else {
            return self.push(call);
        };
        let may_be_skipped = matches!(entry, ShellEntry::Cmd { has_one_slash: true, .. }) && self.shell.kind.is_posix();
        let has_outer_status = call.has_outer_status || takes_outer_status(self.shell.kind, &call.text);
        let first = self.script.calls.len();
        let status = self.subshell(|walker| {
            (walker.shell.errexit, walker.shell.pipefail) = (false, false);
            walker.shell.set_options(options);
            walker.shell.home.take_if(|_| entry == ShellEntry::Wsl);
            folder.into_iter().for_each(|folder| walker.shell.move_to(folder));
            match &text {
                Some(text) => walker.text_in(shell, text),
                None => walker.opaque(),
            }
        });
        for inner in &mut self.script.calls[first..] {
            inner.redirects.extend_from_slice(&call.redirects);
            inner.appends |= call.appends;
            inner.failure_is_doubtful |= call.failure_is_doubtful;
            inner.may_be_skipped |= may_be_skipped;
            inner.has_outer_status |= has_outer_status;
            if !inner.argv.is_empty() {
                inner.assignments.splice(..0, call.assignments.iter().cloned());
            }
        }
        if has_outer_status || matches!(entry, ShellEntry::Cmd { stays: true, .. }) {
            ExitStatusMeaning::default()
        } else if may_be_skipped && !call.redirects.is_empty() {
            // Only cmd's greeting would show that nothing ran.
            status.conditional()
        } else {
            status
        }
    }

    pub fn push(&mut self, mut call: Call) -> ExitStatusMeaning {
        if let Some(home) = &self.shell.home {
            let words = call.argv.iter_mut().chain(&mut call.redirects).chain(&mut call.input_file);
            words.for_each(|word| home.expand(word, self.shell.cwd.as_deref()));
        }
        call.cwd.clone_from(&self.shell.cwd);
        call.link = mem::take(&mut self.link);
        call.pipefail = self.shell.pipefail;
        self.shell.follow(&call);
        if self.shell.is_on_windows == Some(true) {
            call.redirects
                .iter_mut()
                .filter(|file| windows::is_null_device(file))
                .for_each(|file| *file = "/dev/null".to_owned());
        }
        let index = self.script.calls.len();
        let suspects = if NEVER_FAIL.contains(&call.program()) { [].into() } else { [index].into() };
        self.script.calls.push(call);
        ExitStatusMeaning { proves: [index].into(), suspects }
    }
}

/// Whether it is `exit` or `exit $?`, which leave with the status of the command before.
fn passes_status_on(call: &Call) -> bool {
    call.program() == "exit" && call.args().iter().all(|code| code == "$?")
}

impl ShellState {
    pub fn may_be_on_windows(&self) -> bool {
        self.is_on_windows != Some(false)
    }

    pub fn move_to(&mut self, folder: &str) {
        self.cwd = files::resolve(self.cwd.as_deref(), folder);
    }

    fn follow(&mut self, call: &Call) {
        match call.program() {
            "cd" | "pushd" => {
                if call.program() == "pushd" {
                    self.pushed_folders.push(self.cwd.clone());
                }
                let target = words::operands(call.args(), &[]).first().copied();
                self.cwd = target.and_then(|target| files::resolve(self.cwd.as_deref(), target));
            }
            "popd" => self.cwd = self.pushed_folders.pop().flatten(),
            "set" => self.set_options(call.args()),
            _ => {}
        }
    }

    fn set_options(&mut self, options: &[String]) {
        let mut on = true;
        for option in options {
            match option.as_str() {
                "pipefail" => self.pipefail = on,
                "errexit" => self.errexit = on,
                letters if letters.starts_with(['-', '+']) && !letters.starts_with("--") => {
                    on = letters.starts_with('-');
                    if letters.contains('e') {
                        self.errexit = on;
                    }
                }
                _ => {}
            }
        }
    }
}
