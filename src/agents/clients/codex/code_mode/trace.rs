//! Follows a script without running anything, to learn which tools it calls and what it prints of their answers.

use std::collections::HashMap;
use std::rc::Rc;

use super::syntax::{self, JsNode};
use super::value::{JsValue, TextPiece};
use super::{PrintedForm, ScriptPlan};

/// The work after which a script counts as unreadable.
const MAX_WORK: usize = 1 << 20;
const MAX_DEPTH: usize = 120;

/// How far a jump goes, from the nearest.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Jump {
    NextRound,
    Break,
    Return,
    Exit,
    /// Not a jump of the script's: it is too much to follow.
    GiveUp,
}

pub(super) type Traced = Result<JsValue, Jump>;

/// What is known about the code being followed.
#[derive(Default, Clone, Copy)]
pub(super) struct Certainty {
    /// The number of stretches around it that may not run, or not in this order.
    doubts: usize,
    pub is_conditional: bool,
    pub is_unordered: bool,
    pub repeats: bool,
}

#[derive(Default)]
pub(super) struct ScriptTracer {
    pub plan: ScriptPlan,
    pub certainty: Certainty,
    /// A jump that may have been taken, so that what follows may not run.
    pub possible_jump: Option<Jump>,
    /// Each variable with the number of doubts where it was declared.
    scopes: Vec<HashMap<String, (JsValue, usize)>>,
    returned: JsValue,
    work: usize,
    depth: usize,
}

pub fn plan_of(script: &str) -> Option<ScriptPlan> {
    let mut tracer = ScriptTracer::default();
    (tracer.follow(&syntax::parse(script)?) != Err(Jump::GiveUp)).then_some(tracer.plan)
}

impl ScriptTracer {
    pub fn follow(&mut self, node: &JsNode) -> Traced {
        if self.depth > MAX_DEPTH {
            return Err(Jump::GiveUp);
        }
        self.depth += 1;
        let value = self.value_of(node);
        self.depth -= 1;
        self.spend(value.as_ref().map_or(1, JsValue::weight))?;
        value
    }

    pub fn spend(&mut self, work: usize) -> Result<(), Jump> {
        self.work = self.work.saturating_add(work);
        if self.work > MAX_WORK { Err(Jump::GiveUp) } else { Ok(()) }
    }

    fn value_of(&mut self, node: &JsNode) -> Traced {
        match node {
            JsNode::Unknown => Ok(JsValue::Unknown),
            JsNode::Text(text) => Ok(JsValue::text(text)),
            JsNode::Number(number) => Ok(JsValue::Number(*number)),
            JsNode::Name(name) => Ok(self.look_up(name)),
            JsNode::Function { .. } => Ok(JsValue::Function(Rc::new(node.clone()))),
            JsNode::Template(parts) => {
                let parts = self.values(parts)?.unwrap_or_default();
                Ok(JsValue::joined(parts.into_iter().flat_map(JsValue::into_pieces)))
            }
            JsNode::List(items) => Ok(self.values(items)?.map_or(JsValue::Unknown, JsValue::List)),
            JsNode::Object(fields) => self.object(fields),
            JsNode::Member(parts) => {
                let (object, name) = (self.follow(&parts[0])?, self.follow(&parts[1])?);
                Ok(match (name.literal(), object) {
                    (Some(name), object) => object.member(&name),
                    (None, global @ JsValue::Global(_)) => global.member("?"),
                    _ => JsValue::Unknown,
                })
            }
            JsNode::Call(callee, arguments) => self.call(callee, arguments, false),
            JsNode::Prefixed(operator, operand) => self.prefixed(operator, operand),
            JsNode::Binary(operator, sides) => self.binary(operator, &sides[0], &sides[1]),
            JsNode::Assign(parts) | JsNode::Declare(parts) => {
                let value = self.follow(&parts[1])?;
                self.bind(&parts[0], value.clone(), matches!(node, JsNode::Declare(_)))?;
                Ok(value)
            }
            JsNode::Choice(parts) => self.choice(parts),
            JsNode::ForEach(parts) => self.for_each(parts),
            JsNode::Loop(parts) => self.repeat(parts),
            JsNode::Sequence(nodes) => self.sequence(nodes),
            JsNode::Block(nodes) => self.scoped(|tracer| tracer.sequence(nodes)),
        }
    }

    fn sequence(&mut self, nodes: &[JsNode]) -> Traced {
        nodes.iter().try_fold(JsValue::Unknown, |_, node| self.follow(node))
    }

    /// `None` if a list of unknown length is spread among them.
    pub fn values(&mut self, nodes: &[JsNode]) -> Result<Option<Vec<JsValue>>, Jump> {
        let (mut values, mut is_known) = (Vec::new(), true);
        for node in nodes {
            match (matches!(node, JsNode::Prefixed("...", _)), self.follow(node)?) {
                (true, JsValue::List(items)) => values.extend(items),
                (true, _) => is_known = false,
                (false, value) => values.push(value),
            }
        }
        Ok(is_known.then_some(values))
    }

    fn object(&mut self, nodes: &[(Option<JsNode>, JsNode)]) -> Traced {
        let (mut fields, mut is_known) = (Vec::new(), true);
        for (key, value) in nodes {
            let key = key.as_ref().map(|key| self.follow(key)).transpose()?;
            match (key.map(|key| key.literal()), self.follow(value)?) {
                (Some(Some(key)), value) => {
                    fields.retain(|(earlier, _): &(Option<String>, _)| earlier.as_ref() != Some(&key));
                    fields.push((Some(key), value));
                }
                (None, JsValue::Object(spread)) => fields.extend(spread),
                (None, result @ JsValue::Result(_)) => fields.push((None, result)),
                _ => is_known = false,
            }
        }
        Ok(if is_known { JsValue::Object(fields) } else { JsValue::Unknown })
    }

    fn look_up(&self, name: &str) -> JsValue {
        match (self.scopes.iter().rev().find_map(|scope| scope.get(name)), name) {
            (Some((value, _)), _) => value.clone(),
            (None, "undefined" | "null") => JsValue::Nothing,
            (None, "true" | "false") => JsValue::Number((name == "true").into()),
            (None, _) => JsValue::Global(name.to_owned()),
        }
    }

    pub fn bind(&mut self, pattern: &JsNode, value: JsValue, declares: bool) -> Result<(), Jump> {
        let doubts = self.certainty.doubts + usize::from(self.possible_jump.is_some());
        match pattern {
            JsNode::Name(name) => match self.scopes.iter_mut().rev().find_map(|scope| scope.get_mut(name)) {
                Some((old, declared)) if !declares => {
                    *old = if doubts <= *declared || *old == value { value } else { JsValue::Unknown };
                }
                _ => drop(self.scopes.last_mut().map(|scope| scope.insert(name.clone(), (value, doubts)))),
            },
            JsNode::List(patterns) => {
                for (index, pattern) in patterns.iter().enumerate() {
                    self.bind(pattern, value.member(&index.to_string()), declares)?;
                }
            }
            JsNode::Object(fields) => {
                for (key, pattern) in fields {
                    let field = if let Some(JsNode::Text(key)) = key { value.member(key) } else { JsValue::Unknown };
                    self.bind(pattern, field, declares)?;
                }
            }
            JsNode::Assign(with_default) => {
                let value = if value == JsValue::Nothing { self.follow(&with_default[1])? } else { value };
                self.bind(&with_default[0], value, declares)?;
            }
            JsNode::Member(parts) => {
                let changed = match (self.follow(&parts[0])?, self.follow(&parts[1])?.literal()) {
                    (JsValue::Object(mut fields), key @ Some(_)) => {
                        fields.retain(|(earlier, _)| *earlier != key);
                        fields.push((key, value));
                        JsValue::Object(fields)
                    }
                    _ => JsValue::Unknown,
                };
                self.bind(&parts[0], changed, false)?;
            }
            JsNode::Prefixed(_, rest) => self.bind(rest, JsValue::Unknown, declares)?,
            _ => {}
        }
        Ok(())
    }

    fn prefixed(&mut self, operator: &str, operand: &JsNode) -> Traced {
        match (operator, operand) {
            ("await", JsNode::Call(callee, arguments)) => return self.call(callee, arguments, true),
            ("do", JsNode::Loop(parts)) => match self.round(|tracer| tracer.follow(&parts[1])) {
                Err(Jump::Break) => return Ok(JsValue::Unknown),
                outcome => drop(outcome?),
            },
            _ => {}
        }
        let outcome = self.follow(operand);
        if operator == "try" && outcome == Err(Jump::Exit) {
            return Ok(JsValue::Unknown);
        }
        Ok(match (operator, outcome?) {
            ("await" | "...", value) => value,
            ("!", value) => value.is_truthy().map_or(JsValue::Unknown, |holds| JsValue::Number((!holds).into())),
            ("typeof", JsValue::Result(_) | JsValue::Object(_) | JsValue::List(_)) => JsValue::text("object"),
            ("return", value) => {
                self.returned = value;
                return Err(Jump::Return);
            }
            ("break", _) => return Err(Jump::Break),
            ("continue", _) => return Err(Jump::NextRound),
            ("throw", _) => return Err(Jump::Exit),
            _ => JsValue::Unknown,
        })
    }

    fn binary(&mut self, operator: &str, left: &JsNode, right: &JsNode) -> Traced {
        let left = self.follow(left)?;
        let takes_right = match operator {
            "&&" => left.is_truthy(),
            "||" => left.is_truthy().map(|holds| !holds),
            "??" => left.is_truthy().map(|_| left == JsValue::Nothing),
            _ => return Ok(left.combined(operator, self.follow(right)?)),
        };
        match takes_right {
            Some(true) => self.follow(right),
            Some(false) => Ok(left),
            None => {
                // Words in the place of a missing field do no harm, but a number would pass for an exit code.
                let other = self.perhaps(|tracer| tracer.follow(right))?.literal();
                let is_harmless =
                    operator != "&&" && other.is_some_and(|text| !text.contains(|c: char| c.is_ascii_digit()));
                Ok(if is_harmless { left } else { JsValue::Unknown })
            }
        }
    }

    fn choice(&mut self, [condition, branch, other]: &[JsNode; 3]) -> Traced {
        if let Some(holds) = self.follow(condition)?.is_truthy() {
            return self.follow(if holds { branch } else { other });
        }
        let first = self.perhaps(|tracer| tracer.follow(branch))?;
        Ok(if self.perhaps(|tracer| tracer.follow(other))? == first { first } else { JsValue::Unknown })
    }

    fn for_each(&mut self, [pattern, list, body]: &[JsNode; 3]) -> Traced {
        let visit = |tracer: &mut Self, item| {
            tracer.round(|tracer| {
                tracer.bind(pattern, item, true)?;
                tracer.follow(body)
            })
        };
        let outcome = match self.follow(list)? {
            JsValue::List(items) => items.into_iter().try_fold(JsValue::Unknown, |_, item| visit(self, item)),
            _ => self.any_number_of_times(|tracer| visit(tracer, JsValue::Unknown)),
        };
        self.land(Jump::Break, outcome)
    }

    fn repeat(&mut self, [condition, body, step]: &[JsNode; 3]) -> Traced {
        let visit = |tracer: &mut Self| {
            tracer.round(|tracer| tracer.follow(body))?;
            tracer.follow(step)
        };
        let mut only_waits = false;
        let outcome = loop {
            let calls = self.plan.calls.len();
            match self.follow(condition)?.is_truthy() {
                Some(false) => break Ok(JsValue::Unknown),
                Some(true) if !only_waits => match visit(self) {
                    Ok(_) => only_waits = self.possible_jump.is_some() && self.plan.calls.len() == calls,
                    jump => break jump,
                },
                _ => break self.any_number_of_times(|tracer| visit(tracer).and_then(|_| tracer.follow(condition))),
            }
        };
        self.land(Jump::Break, outcome)
    }

    fn round(&mut self, body: impl FnOnce(&mut Self) -> Traced) -> Traced {
        let outcome = self.scoped(body);
        self.land(Jump::NextRound, outcome)
    }

    /// Ends the stretch that a jump of this kind leaves.
    fn land(&mut self, jump: Jump, outcome: Traced) -> Traced {
        self.possible_jump.take_if(|possible| *possible == jump);
        if outcome == Err(jump) { Ok(JsValue::Unknown) } else { outcome }
    }

    fn scoped(&mut self, body: impl FnOnce(&mut Self) -> Traced) -> Traced {
        self.scopes.push(HashMap::new());
        let outcome = body(self);
        self.scopes.pop();
        outcome
    }

    fn doubting(&mut self, certainty: Certainty, body: impl FnOnce(&mut Self) -> Traced) -> Traced {
        let outer = std::mem::replace(&mut self.certainty, Certainty { doubts: certainty.doubts + 1, ..certainty });
        let outcome = body(self);
        self.certainty = outer;
        outcome
    }

    fn perhaps(&mut self, body: impl FnOnce(&mut Self) -> Traced) -> Traced {
        match self.doubting(Certainty { is_conditional: true, ..self.certainty }, body) {
            Err(jump) if jump != Jump::GiveUp => {
                if self.possible_jump < Some(jump) {
                    self.possible_jump = Some(jump);
                }
                Ok(JsValue::Unknown)
            }
            outcome => outcome,
        }
    }

    pub fn any_number_of_times(&mut self, body: impl Fn(&mut Self) -> Traced) -> Traced {
        self.doubting(Certainty { is_unordered: true, repeats: true, ..self.certainty }, |tracer| {
            // A first pass makes unknown whatever changes from round to round.
            let prints = tracer.plan.prints.clone();
            tracer.spend(prints.len())?;
            tracer.perhaps(&body)?;
            tracer.plan.prints = prints;
            tracer.perhaps(&body).map(|_| JsValue::Unknown)
        })
    }

    /// Follows code that runs beside the rest, so that what it prints may come in any order.
    pub fn alongside(&mut self, body: impl FnOnce(&mut Self) -> Traced) -> Traced {
        self.doubting(Certainty { is_unordered: true, ..self.certainty }, body)
    }

    pub fn apply(&mut self, function: &JsNode, arguments: &[JsValue], is_awaited: bool) -> Traced {
        let JsNode::Function { parameters, body, is_async } = function else { return Ok(JsValue::Unknown) };
        let run = |tracer: &mut Self| {
            for (index, parameter) in parameters.iter().enumerate() {
                tracer.bind(parameter, arguments.get(index).cloned().unwrap_or(JsValue::Nothing), true)?;
            }
            let outer_jump = tracer.possible_jump.take();
            let is_conditional = tracer.certainty.is_conditional;
            tracer.certainty.is_conditional |= outer_jump.is_some();
            tracer.certainty.doubts += usize::from(outer_jump.is_some());
            let outcome = tracer.follow(body);
            tracer.certainty.doubts -= usize::from(outer_jump.is_some());
            tracer.certainty.is_conditional = is_conditional;
            let inner_jump = std::mem::replace(&mut tracer.possible_jump, outer_jump);
            if inner_jump == Some(Jump::Exit) {
                tracer.possible_jump = inner_jump;
            }
            match outcome {
                Err(Jump::Return) if inner_jump != Some(Jump::Return) => Ok(std::mem::take(&mut tracer.returned)),
                Ok(_) | Err(Jump::Return) => Ok(JsValue::Unknown),
                jump => jump,
            }
        };
        if *is_async && !is_awaited { self.alongside(|tracer| tracer.scoped(run)) } else { self.scoped(run) }
    }

    pub fn is_conditional(&self) -> bool {
        self.certainty.is_conditional || self.possible_jump.is_some()
    }

    pub fn print(&mut self, pieces: Vec<TextPiece>) {
        let (is_unordered, is_optional) = (self.certainty.is_unordered, self.is_conditional());
        match self.plan.prints.last_mut() {
            Some(group) if is_unordered && group.repeats => group.choices.push(pieces),
            _ => self.plan.prints.push(PrintedForm {
                choices: vec![pieces],
                is_optional: is_optional || is_unordered,
                repeats: is_unordered,
            }),
        }
    }
}
