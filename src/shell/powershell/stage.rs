//! Works out the arguments and redirections of one stage of a pipeline.

use std::mem;

use super::PsWalker;
use super::parameters::PsArgument;
use super::syntax::{Atom, Block, Stage};
use super::values::PsValue;
use crate::shell::{Call, ShellKind, windows, words};

/// Blocks that hand each line on as text.
const AS_TEXT: &[&str] = &["{$_}", "{\"$_\"}", "{$_.tostring()}", "{write-host$_}"];

/// A stage whose arguments have been worked out.
pub struct PreparedStage<'s, 't> {
    pub stage: &'s Stage<'t>,
    pub arguments: Vec<PsArgument>,
    pub blocks: Vec<(&'s Block<'t>, &'t str)>,
    /// Each file, and whether it is appended to.
    pub redirects: Vec<(String, bool)>,
}

impl PsWalker<'_> {
    pub(super) fn prepare<'s, 't>(&mut self, stage: &'s Stage<'t>) -> PreparedStage<'s, 't> {
        let mut prepared = PreparedStage { stage, arguments: Vec::new(), blocks: Vec::new(), redirects: Vec::new() };
        let mut follows_comma = false;
        for term in stage.terms.iter().filter(|_| stage.is_command) {
            let value = match &term.atom {
                Atom::Comma => {
                    follows_comma = true;
                    continue;
                }
                Atom::Code(_) if ShellKind::of_program(&prepared.name()).is_some() => {
                    PsValue::Text(term.text[1..term.text.len() - 1].to_owned())
                }
                Atom::Code(block) => {
                    prepared.blocks.push((block, term.text));
                    PsValue::Unknown(format!("${}", term.text))
                }
                _ => self.term(term),
            };
            match prepared.arguments.last_mut().filter(|_| mem::take(&mut follows_comma)) {
                Some(PsArgument { value: PsValue::List(words), has_commas: true, .. }) => words.extend(value.words()),
                Some(last) => {
                    (last.value, last.has_commas) = (PsValue::List([last.value.words(), value.words()].concat()), true)
                }
                None => {
                    let is_parameter = term
                        .text
                        .strip_prefix('-')
                        .is_some_and(|it| it.starts_with(|c: char| c.is_alphabetic() || c == '-'));
                    prepared.arguments.push(PsArgument { value, is_parameter, has_commas: false });
                }
            }
        }
        for redirection in &stage.redirections {
            let target = redirection.target.as_ref().map(|target| windows::redirect_target(&self.term(target).word()));
            prepared.redirects.extend(target.map(|target| (target, redirection.appends)));
        }
        prepared
    }
}

impl PreparedStage<'_, '_> {
    pub fn name(&self) -> String {
        self.arguments.first().map(|name| name.value.word()).unwrap_or_default()
    }

    /// Whether it is `& { … }` or the like.
    pub fn runs_its_block(&self) -> bool {
        let name = self.name().to_ascii_lowercase();
        self.blocks.len() == 1
            && (name.starts_with("${") || matches!(&*name, "invoke-command" | "icm" | "measure-command"))
    }

    pub fn as_program(&self) -> Call {
        let mut words = Vec::new();
        for PsArgument { value, has_commas, .. } in &self.arguments {
            words.extend(if *has_commas { vec![value.words().join(",")] } else { value.words() });
        }
        let mut call = windows::program(words);
        let kept = words::without_prefixes(&call.argv, &mut call.assignments).len();
        call.argv.drain(..call.argv.len() - kept);
        call
    }

    /// `Where-Object` keeps the lines that its condition's words match.
    pub fn as_search(&self) -> Call {
        let condition = self.stage.text.split_once(' ').map_or("", |(_, condition)| condition);
        let inverted = condition.to_ascii_lowercase().contains("-not").then_some("-v");
        let argv = ["grep"].into_iter().chain(inverted).chain(["-e", condition]).map(str::to_owned).collect();
        Call { argv, ..Call::default() }
    }

    pub fn redirect(&self, call: &mut Call) {
        for (path, appends) in &self.redirects {
            call.redirects.push(path.clone());
            call.appends |= appends;
        }
    }
}

pub fn is_as_text(block: &str) -> bool {
    block.len() < 40 && AS_TEXT.contains(&block.to_ascii_lowercase().replace(' ', "").as_str())
}

/// `sc` is `Set-Content` in Windows PowerShell, and the program that controls services in PowerShell 7.
pub fn is_service_control(stage: &PreparedStage) -> bool {
    let verb = stage.arguments.get(1).map(|verb| verb.value.word()).unwrap_or_default();
    stage.name() == "sc" && ["query", "start", "stop", "config", "create", "delete"].contains(&verb.as_str())
}
