//! Gives a cmdlet's arguments to its parameters, which can be shortened, or left out for their position.

use super::values::PsValue;
use crate::shell::windows;

/// Those of every cmdlet, and of most that take paths. A `=` marks one that takes a value.
const COMMON: &str = "force recurse filter= include= exclude= encoding= erroraction= errorvariable= warningaction= \
    warningvariable= informationaction= outvariable= progressaction= credential= whatif confirm verbose debug passthru";
#[rustfmt::skip]
const SYNONYMS: &[(&str, &str)] = &[
    ("literalpath", "path"), ("lp", "path"), ("pspath", "path"), ("filepath", "path"), ("ea", "erroraction"),
    ("ev", "errorvariable"), ("wa", "warningaction"), ("ov", "outvariable"), ("wi", "whatif"), ("type", "itemtype"),
    ("args", "argumentlist"),
];

/// One argument of a command, with its value worked out.
pub struct PsArgument {
    pub value: PsValue,
    /// It is an unquoted word that begins with `-`.
    pub is_parameter: bool,
    /// It was written with commas, which a program is given as they stand.
    pub has_commas: bool,
}

#[derive(Default)]
pub struct Parameters {
    given: Vec<(&'static str, PsValue)>,
    /// The arguments for which no parameter was left.
    pub others: Vec<PsValue>,
    /// Some name is none of the cmdlet's, as in `rm -rf`.
    pub has_unknown_name: bool,
}

impl Parameters {
    /// `own` lists the cmdlet's parameters, those that go by position first and before a `|`.
    pub fn bind(own: &'static str, arguments: &[PsArgument]) -> Self {
        let (mut bound, mut unnamed) = (Self::default(), Vec::new());
        let mut arguments = arguments.iter();
        while let Some(argument) = arguments.next() {
            if !argument.is_parameter {
                unnamed.push(argument.value.clone());
                continue;
            }
            let word = argument.value.word();
            let (typed, joined) =
                word.trim_start_matches('-').split_once(':').unwrap_or((word.trim_start_matches('-'), ""));
            let Some(name) = parameter_named(own, &typed.to_ascii_lowercase()) else {
                bound.has_unknown_name = true;
                continue;
            };
            let value = if name.ends_with('=') && joined.is_empty() { arguments.next() } else { None };
            if joined != "$false" {
                let value = value.map_or_else(|| PsValue::Text(joined.to_owned()), |it| it.value.clone());
                bound.given.push((name.trim_end_matches('='), value));
            }
        }
        let mut unnamed = unnamed.into_iter();
        for name in own.split('|').next().unwrap_or_default().split_whitespace().map(|it| it.trim_end_matches('=')) {
            if !bound.has(name) {
                bound.given.extend(unnamed.next().map(|value| (name, value)));
            }
        }
        bound.others = unnamed.collect();
        bound
    }

    pub fn add(&mut self, name: &'static str, value: &str) {
        self.given.push((name, PsValue::Text(value.to_owned())));
    }

    pub fn value(&self, name: &str) -> Option<&PsValue> {
        self.given.iter().find(|(given, _)| *given == name).map(|(_, value)| value)
    }

    pub fn has(&self, name: &str) -> bool {
        self.value(name).is_some()
    }

    pub fn word(&self, name: &str) -> Option<String> {
        self.value(name).map(PsValue::word)
    }

    /// Whether the value is one of these, or the start of one.
    pub fn is_among(&self, name: &str, choices: &[&str]) -> bool {
        let word = self.word(name).map(|word| word.to_ascii_lowercase()).filter(|word| !word.is_empty());
        word.is_some_and(|word| choices.iter().any(|choice| choice.starts_with(&word)))
    }

    pub fn paths(&self, name: &str) -> Vec<String> {
        // A path may name its provider: `FileSystem::C:\shop`.
        let path = |word: String| windows::with_slashes(word.split_once("FileSystem::").map_or(&word, |(_, it)| it));
        self.value(name).iter().flat_map(|value| value.words()).map(path).collect()
    }
}

fn parameter_named(own: &'static str, typed: &str) -> Option<&'static str> {
    let names = || own.split_whitespace().chain(COMMON.split_whitespace()).filter(|name| *name != "|");
    let exact = |wanted: &str| names().find(|name| name.trim_end_matches('=') == wanted);
    let synonym = |matches: &dyn Fn(&str) -> bool| {
        SYNONYMS.iter().filter(|(it, _)| matches(it)).find_map(|(_, name)| exact(name))
    };
    exact(typed)
        .or_else(|| synonym(&|name| name == typed))
        .or_else(|| names().find(|name| !typed.is_empty() && name.starts_with(typed)))
        .or_else(|| synonym(&|name| typed.len() > 1 && name.starts_with(typed)))
}
