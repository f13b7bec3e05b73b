//! Reads PowerShell. A cmdlet becomes the call of the POSIX program that does the same, so that one set of rules judges
//! every shell.

mod cmdlets;
mod parameters;
mod pipeline;
mod stage;
mod statements;
mod status;
mod syntax;
mod terms;
mod values;

use std::collections::HashMap;
use std::mem;

pub use self::cmdlets::only_looks;
use self::status::{Departure, PathEnd, Statuses};
use self::syntax::{Atom, Block, Condition, LeavingKeyword, PsStatement, Stage, Term};
use self::values::PsValue;
use super::status::ExitStatusMeaning;
use super::walk::Walker;
use super::{Call, ExitRule, Link};

/// Follows one script, and adds its calls to the walker's.
struct PsWalker<'w> {
    walker: &'w mut Walker,
    rule: ExitRule,
    statuses: Statuses,
    /// What the ways out before this point add to the script's status.
    exits: ExitStatusMeaning,
    departure: Option<Departure>,
    /// The script may have ended with 0 before this point.
    may_have_left: bool,
    is_conditional: bool,
    /// Output goes to a variable or an argument.
    is_captured: bool,
    /// `$LASTEXITCODE` is that of the pipeline just before.
    has_fresh_code: bool,
    cmdlets_may_stop: bool,
    programs_may_stop: bool,
    /// By name in lower case.
    variables: HashMap<String, PsValue>,
    assigned: Vec<String>,
    expanded_bytes: usize,
    functions: Vec<String>,
}

/// Adds the script's calls, unless it cannot be parsed.
pub fn walk(walker: &mut Walker, text: &str, rule: ExitRule) -> Option<ExitStatusMeaning> {
    let block = statements::parse(text)?;
    let mut script = PsWalker {
        walker,
        rule,
        statuses: Statuses::default(),
        exits: ExitStatusMeaning::default(),
        departure: None,
        may_have_left: false,
        is_conditional: false,
        is_captured: false,
        has_fresh_code: false,
        cmdlets_may_stop: false,
        programs_may_stop: false,
        variables: HashMap::new(),
        assigned: Vec::new(),
        expanded_bytes: 0,
        functions: Vec::new(),
    };
    script.block(&block);
    let last = match script.departure.take() {
        None => script.statuses.reported(rule),
        Some(Departure::With(status)) => status,
        Some(Departure::Failing) => ExitStatusMeaning::unknown(),
    };
    script.add_exit(last);
    Some(script.exits)
}

impl PsWalker<'_> {
    fn call_count(&self) -> usize {
        self.walker.script.calls.len()
    }

    /// The value of its only statement.
    fn block(&mut self, block: &[PsStatement]) -> PsValue {
        let mut value = PsValue::unknown();
        for statement in block {
            if self.departure.is_none() {
                value = self.statement(statement);
            }
        }
        if block.len() == 1 { value } else { PsValue::unknown() }
    }

    fn statement(&mut self, statement: &PsStatement) -> PsValue {
        match statement {
            PsStatement::Chain { pipelines, in_background } => return self.chain(pipelines, *in_background),
            PsStatement::Assignment { target, replaces, value, text } => self.assign(target, *replaces, value, text),
            PsStatement::If { branches, otherwise } => self.if_statement(branches, otherwise),
            PsStatement::Try { body, catches, finally } => self.try_statement(body, catches, finally),
            PsStatement::Loop { head, body } => {
                self.captured(head, "");
                self.repeat(body);
            }
            PsStatement::Function { name, body } => {
                self.functions.push(name.to_lowercase());
                let before = (self.statuses.clone(), self.walker.shell.clone());
                self.repeat(body);
                (self.statuses, self.walker.shell) = before;
            }
            PsStatement::Leave { keyword, value } => self.leave(*keyword, value.as_deref()),
        }
        PsValue::unknown()
    }

    /// Notes a status with which the script ends, unless it is 0.
    fn add_exit(&mut self, status: ExitStatusMeaning) {
        self.exits.add(if self.is_conditional || self.may_have_left { status.conditional() } else { status });
    }

    /// Follows a path that may not be taken, and goes back to where it began.
    fn path(&mut self, walk: impl FnOnce(&mut Self)) -> PathEnd {
        let (before, first_assigned) = (self.statuses.clone(), self.assigned.len());
        let was_conditional = mem::replace(&mut self.is_conditional, true);
        walk(self);
        self.is_conditional = was_conditional;
        for name in &self.assigned[first_assigned..] {
            self.variables.remove(name);
        }
        PathEnd { statuses: mem::replace(&mut self.statuses, before), departure: self.departure.take() }
    }

    fn branch(&mut self, link: Link, block: &[PsStatement]) -> PathEnd {
        self.walker.link = link;
        let end = self.path(|script| drop(script.block(block)));
        self.walker.link = Link::Sequence;
        self.has_fresh_code &= block.is_empty();
        end
    }

    /// Goes on from wherever one of these paths ends.
    fn rejoin(&mut self, ends: impl IntoIterator<Item = PathEnd>) {
        let mut joined: Option<Statuses> = None;
        for PathEnd { statuses, departure } in ends {
            match departure {
                None => joined = Some(joined.map_or_else(|| statuses.clone(), |joined| joined.or(&statuses))),
                Some(Departure::Failing) => self.exits.add(ExitStatusMeaning::unknown()),
                Some(Departure::With(status)) => {
                    self.may_have_left = true;
                    self.add_exit(status);
                }
            }
        }
        match joined {
            Some(joined) => self.statuses = joined,
            None => self.departure = Some(Departure::With(ExitStatusMeaning::unknown())),
        }
    }

    /// Follows a block that runs any number of times.
    fn repeat(&mut self, body: &[PsStatement]) {
        let first = self.call_count();
        let ends = [self.path(|_| {}), self.path(|script| drop(script.block(body)))];
        self.has_fresh_code &= self.call_count() == first;
        self.rejoin(ends);
    }

    fn chain(&mut self, pipelines: &[(Link, Vec<Stage>)], in_background: bool) -> PsValue {
        let (first, before) = (self.call_count(), self.statuses.clone());
        let mut value = PsValue::unknown();
        for (link, stages) in pipelines {
            if *link == Link::Sequence {
                value = self.pipeline(stages, pipelines.len() > 1);
                continue;
            }
            (value, self.walker.link) = (PsValue::unknown(), *link);
            let taken = self.path(|script| drop(script.pipeline(stages, true)));
            self.walker.link = Link::Sequence;
            self.go_on_after(&self.statuses.statement.clone(), *link == Link::And, taken);
        }
        if in_background {
            self.walker.script.calls[first..].iter_mut().for_each(|call| call.in_background = true);
            self.statuses = Statuses { statement: ExitStatusMeaning::default(), ..before };
        }
        value
    }

    /// Joins a step that is taken only if `tested` is 0, or only if it is not.
    fn go_on_after(&mut self, tested: &ExitStatusMeaning, on_success: bool, taken: PathEnd) {
        let skipped = self.path(|_| {});
        if on_success { self.join_outcomes(tested, taken, skipped) } else { self.join_outcomes(tested, skipped, taken) }
    }

    fn join_outcomes(&mut self, tested: &ExitStatusMeaning, success: PathEnd, failure: PathEnd) {
        match (&success.departure, &failure.departure) {
            (_, Some(departure)) if departure.fails_after(tested) => {
                self.add_exit(tested.clone());
                (self.statuses, self.departure) = (success.statuses, success.departure);
            }
            (None, None) => self.statuses = failure.statuses.or_on_success(tested, &success.statuses),
            _ => self.rejoin([success, failure]),
        }
    }

    fn if_statement(&mut self, branches: &[(Condition, Block)], otherwise: &[PsStatement]) {
        if let [(condition, body)] = branches
            && let Some(test) = self.status_test(&condition.block)
        {
            // The links of `a && b || c` speak of the call just before.
            if !test.is_fresh || test.status.has_unknown_cause() {
                self.walker.unnamed_test();
            }
            let links = if test.holds_on_success { [Link::And, Link::Or] } else { [Link::Or, Link::And] };
            let (first, second) = (self.branch(links[0], body), self.branch(links[1], otherwise));
            let (success, failure) = if test.holds_on_success { (first, second) } else { (second, first) };
            return self.join_outcomes(&test.status, success, failure);
        }
        let mut ends = Vec::new();
        for (condition, body) in branches {
            self.captured(&condition.block, condition.text);
            self.walker.unnamed_test();
            ends.push(self.branch(Link::And, body));
            self.walker.link = Link::Or;
        }
        ends.push(self.branch(Link::Or, otherwise));
        self.rejoin(ends);
    }

    fn try_statement(&mut self, body: &[PsStatement], catches: &[Block], finally: &[PsStatement]) {
        if catches.is_empty() {
            self.block(body);
        } else {
            let mut ends = vec![self.path(|script| drop(script.block(body)))];
            self.statuses = self.statuses.or(&ends[0].statuses);
            for catch in catches {
                self.walker.unnamed_test();
                ends.push(self.branch(Link::Or, catch));
            }
            self.rejoin(ends);
        }
        let departure = self.departure.take();
        self.block(finally);
        self.departure = self.departure.take().or(departure);
    }

    fn leave(&mut self, keyword: LeavingKeyword, value: Option<&PsStatement>) {
        let value = value.map(std::slice::from_ref);
        let departure = match keyword {
            // It may end the script, or only a block of it.
            LeavingKeyword::Return => {
                self.block(value.unwrap_or_default());
                self.may_have_left = true;
                return self.add_exit(ExitStatusMeaning::unknown());
            }
            LeavingKeyword::Throw => {
                self.captured(value.unwrap_or_default(), "");
                Departure::Failing
            }
            LeavingKeyword::Exit => match value.map(|value| self.captured(value, "")) {
                None => Departure::With(ExitStatusMeaning::default()),
                Some(PsValue::Code(status, _)) => Departure::With(status),
                Some(value) => match value.word().parse::<u8>() {
                    Ok(0) => Departure::With(ExitStatusMeaning::default()),
                    Ok(_) => Departure::Failing,
                    Err(_) => Departure::With(ExitStatusMeaning::unknown()),
                },
            },
        };
        self.walker.push(Call { argv: vec!["exit".to_owned()], text: "exit".to_owned(), ..Call::default() });
        self.departure = Some(departure);
    }

    fn assign(&mut self, target: &[Term], replaces: bool, value: &PsStatement, text: &str) {
        let mut value = self.captured(std::slice::from_ref(value), text);
        let is_whole =
            replaces && !target.iter().any(|term| matches!(term.atom, Atom::Comma) || !term.suffixes.is_empty());
        if !is_whole {
            value = PsValue::unknown();
        }
        for term in target {
            if let Atom::Variable(name) = term.atom {
                self.set_variable(name, value.clone(), text);
            }
        }
    }

    fn set_variable(&mut self, name: &str, mut value: PsValue, text: &str) {
        let (key, text) = (values::key_of(name), text.to_owned());
        if let Some(name) = values::environment_name(name) {
            self.walker.push(Call { argv: cmdlets::export(name, &value.word()), text, ..Call::default() });
            self.has_fresh_code = false;
            return;
        }
        match key.as_str() {
            "erroractionpreference" => self.cmdlets_may_stop |= value.word().eq_ignore_ascii_case("stop"),
            "psnativecommanduseerroractionpreference" => self.programs_may_stop |= value.word() != "$false",
            "lastexitcode" => {
                (self.statuses.program, self.statuses.has_run_program) = (ExitStatusMeaning::unknown(), None)
            }
            _ => {}
        }
        if let PsValue::Code(_, word) = &mut value {
            let assignments = vec![(key.clone(), mem::replace(word, format!("${key}")))];
            self.walker.push(Call { assignments, text, ..Call::default() });
            self.has_fresh_code = false;
        }
        self.assigned.push(key.clone());
        self.variables.insert(key, value);
    }
}
