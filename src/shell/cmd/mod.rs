//! Reads a command line of cmd.exe. Its built-in commands become the POSIX programs that do the same.

mod builtins;
mod words;

use self::words::{CmdReader, CmdWords};
use super::status::ExitStatusMeaning;
use super::walk::Walker;
use super::{Call, Link};

const MAX_DEPTH: usize = 24;
/// Eight times what cmd accepts.
const MAX_BYTES: usize = 64 << 10;

/// Follows a command line as it reads it. Each method gives `None` for text that it cannot read.
struct CmdWalker<'w, 't> {
    walker: &'w mut Walker,
    reader: CmdReader<'t>,
    depth: usize,
    /// What the `exit`s so far add to the status.
    exits: ExitStatusMeaning,
    /// It may have ended with 0 before this point.
    may_have_left: bool,
    last_program: ExitStatusMeaning,
}

pub fn walk(walker: &mut Walker, text: &str) -> Option<ExitStatusMeaning> {
    let reader = CmdReader { rest: Some(text.trim()).filter(|text| text.len() <= MAX_BYTES)?, in_group: false };
    let (exits, last_program) = Default::default();
    let mut line = CmdWalker { walker, reader, depth: 0, exits, may_have_left: false, last_program };
    let status = line.lines().filter(|_| line.reader.rest.is_empty())?.and(&line.exits);
    // `cmd /c` stops after the first line, and a terminal does not.
    let is_sure = !line.may_have_left && !text.trim().contains('\n');
    Some(if is_sure { status } else { status.conditional().and(&ExitStatusMeaning::unknown()) })
}

impl CmdWalker<'_, '_> {
    fn lines(&mut self) -> Option<ExitStatusMeaning> {
        let mut status = self.sequence()?;
        while self.reader.eat("\n") {
            status = self.sequence()?;
        }
        Some(status)
    }

    /// Commands that `&` joins.
    fn sequence(&mut self) -> Option<ExitStatusMeaning> {
        let mut status = self.alternatives()?;
        while self.reader.eat("&") {
            status = self.alternatives()?;
        }
        Some(status)
    }

    fn alternatives(&mut self) -> Option<ExitStatusMeaning> {
        let mut status = self.conjunction()?;
        while self.reader.eat("||") {
            self.walker.link = Link::Or;
            let (exits, fallback) = (self.exits.clone(), self.conjunction()?);
            if self.has_just_failed() {
                self.exits =
                    if self.depth == 0 { exits.and(&status) } else { exits.and(&status.clone().conditional()) };
            } else {
                status = status.or(&fallback).conditional();
            }
        }
        Some(status)
    }

    fn has_just_failed(&self) -> bool {
        self.walker.script.calls.last().is_some_and(is_failing_exit)
    }

    fn conjunction(&mut self) -> Option<ExitStatusMeaning> {
        let mut status = self.pipeline()?;
        while self.reader.eat("&&") {
            self.walker.link = Link::And;
            status.add(self.pipeline()?);
        }
        Some(status)
    }

    fn pipeline(&mut self) -> Option<ExitStatusMeaning> {
        let mut status = self.command()?;
        while !self.reader.rest.trim_start().starts_with("||") && self.reader.eat("|") {
            self.walker.link = Link::Pipe;
            status = self.command()?;
        }
        Some(status)
    }

    fn nested(&mut self, walk: impl FnOnce(&mut Self) -> Option<ExitStatusMeaning>) -> Option<ExitStatusMeaning> {
        self.depth += 1;
        let status = (self.depth <= MAX_DEPTH).then(|| walk(self))?;
        self.depth -= 1;
        status
    }

    fn command(&mut self) -> Option<ExitStatusMeaning> {
        self.reader.eat("@");
        if self.reader.eat("(") {
            self.nested(Self::group)
        } else if self.reader.keyword("if") {
            self.nested(Self::condition)
        } else if self.reader.keyword("for") {
            self.reader.skip_past_do()?;
            Some(self.nested(Self::sequence)?.conditional().and(&ExitStatusMeaning::unknown()))
        } else if self.reader.keyword("rem") || self.reader.eat("::") {
            self.reader.skip_line();
            Some(self.last_program.clone().conditional())
        } else {
            let words = self.reader.command();
            Some(self.simple(words))
        }
    }

    fn group(&mut self) -> Option<ExitStatusMeaning> {
        let (first, was_in_group) = (self.walker.script.calls.len(), self.reader.in_group);
        self.reader.in_group = true;
        let status = self.lines().filter(|_| self.reader.eat(")"))?;
        self.reader.in_group = was_in_group;
        let after = self.reader.redirections();
        self.walker.script.calls[first..].iter_mut().for_each(|call| after.redirect(call));
        Some(status)
    }

    /// An `if`, which takes the rest of its line.
    fn condition(&mut self) -> Option<ExitStatusMeaning> {
        self.reader.keyword("/i");
        let is_negated = self.reader.keyword("not");
        let (subject, before) = (self.reader.word()?.to_ascii_lowercase(), self.last_program.clone());
        let operands = match subject.as_str() {
            "exist" | "defined" | "errorlevel" => 1,
            _ if subject.ends_with("==") => 1,
            _ if subject.contains("==") => 0,
            _ => 2,
        };
        let words: Vec<_> = (0..operands).map(|_| self.reader.word()).collect::<Option<_>>()?;
        let (asks_failure, exits) = (!is_negated && subject == "errorlevel" && words == ["1"], self.exits.clone());
        self.walker.unnamed_test();
        self.walker.link = Link::And;
        let mut status = self.sequence()?;
        if asks_failure
            && self.has_just_failed()
            && self.depth == 1
            && !self.reader.rest.trim_start().starts_with("else")
        {
            self.exits = exits;
            return Some(before);
        }
        if self.reader.keyword("else") {
            self.walker.link = Link::Or;
            status.add(self.sequence()?);
        }
        Some(status.and(&before).conditional())
    }

    fn simple(&mut self, words: CmdWords) -> ExitStatusMeaning {
        let follows_another = self.walker.link == Link::Sequence;
        let Some(call) = builtins::call_of(words) else { return self.last_program.clone().conditional() };
        self.walker.script.is_opaque |= call.program().starts_with('$');
        if call.program() == "exit" {
            self.may_have_left |= !is_failing_exit(&call);
            self.exits.add(ExitStatusMeaning::unknown());
        }
        let (is_builtin, is_started) = (call.builtin.is_some(), call.in_background);
        // `del` and `rd` exit with 0 after most failures.
        let hides_failure = matches!(call.program(), "rm" | "rmdir");
        let first = self.walker.script.calls.len();
        let mut status = self.walker.call(call);
        if is_started {
            self.walker.script.calls[first..].iter_mut().for_each(|call| call.in_background = true);
            status = ExitStatusMeaning::unknown();
        } else if !is_builtin {
            self.last_program = status.clone();
        } else if follows_another {
            // Many built-in commands leave the error level as it was.
            status.add(self.last_program.clone().conditional());
        }
        if hides_failure { status.conditional() } else { status }
    }
}

fn is_failing_exit(call: &Call) -> bool {
    call.program() == "exit" && call.args().first().is_some_and(|code| code.parse::<u8>().is_ok_and(|code| code > 0))
}
