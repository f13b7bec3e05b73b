//! Claims that tests, a build or lint passed.
//!
//! A sentence is read phrase by phrase, because one verdict often covers several: "tests, lint and build all pass".

use std::ops::Range;

use super::ClaimMatch;
use super::check_name::{after_verb, count_in, named, of_command};
use super::outcome::{admits_failure, is_fault, is_success, says_well, takes_no_object};
use super::section::SectionKind;
use super::sentence::{
    Sentence, ends_phrase, has_word, is_auxiliary, is_determiner, is_past, starts_clause, without_auxiliaries,
};
use super::token::{Token, TokenKind};
use crate::claims::{ClaimKind, Subject, TestScope};

/// The reader of claims about checks. It takes the sentences of one passage in order.
#[derive(Default)]
pub struct CheckReader {
    /// Checks that were named without a verdict, and where.
    named: Vec<(Subject, usize)>,
    /// They were the object of a verb ("I ran the tests"), so only a pronoun can pass a verdict on them.
    are_objects: bool,
    /// That verb was not one of running ("I reviewed the tests"), so "no issues" or a tick is not about a run.
    were_not_run: bool,
    /// They belong to the sentence before this one.
    are_old: bool,
    found: Vec<ClaimMatch>,
}

impl CheckReader {
    pub fn read(&mut self, sentence: &Sentence) -> Vec<ClaimMatch> {
        if sentence.section == SectionKind::Commands {
            let line = sentence.tokens.iter().map(|token| token.text).collect::<Vec<_>>().join(" ");
            return Vec::from_iter(
                of_command(&line).map(|subject| ClaimMatch { subject, tokens: 0..sentence.tokens.len() }),
            );
        }
        let mut start = 0;
        for phrase in sentence.tokens.split(ends_phrase) {
            let end = start + phrase.len();
            self.read_phrase(sentence, start..end);
            if is_tick_of_verdict(sentence, end) && !self.are_old && !self.were_not_run {
                if let Some((check, _)) = self.named.last_mut() {
                    take_count(check, sentence.after(end));
                }
                self.pass_named(end + 1);
            } else if starts_clause(sentence.word(end)) {
                self.are_objects = true;
            }
            start = end + 1;
        }
        let is_marked_passed = sentence.section == SectionKind::Passed || sentence.word(0) == "✓";
        if is_marked_passed && !self.are_old && is_bare_name(sentence) {
            self.pass_named(sentence.tokens.len());
        }
        if self.are_old {
            self.named.clear();
        }
        self.named.iter_mut().for_each(|(_, start)| *start = 0);
        (self.are_old, self.are_objects) = (true, true);
        let mut found = std::mem::take(&mut self.found);
        if !found.is_empty() && admits_failure(sentence) {
            found.retain(|found| survives_failure(found, sentence));
        }
        found
    }

    fn read_phrase(&mut self, sentence: &Sentence, range: Range<usize>) {
        let phrase = sentence.slice(range.clone());
        let Some(first) = phrase.first() else { return };
        let is_stated = |at: usize| {
            // "No errors" denies the errors, not the verdict: it takes the mood of the word before.
            let denies = sentence.word(at) == "no";
            sentence.tokens.get(if denies { at.wrapping_sub(1) } else { at }).is_none_or(|token| token.is_asserted)
        };
        if let Some(subject) = range.clone().filter(|at| is_stated(*at)).find_map(|at| idiom(sentence, at, &range)) {
            if !self.are_objects {
                self.named.clear();
            }
            self.found.push(ClaimMatch { subject, tokens: range });
        } else if let Some(at) = range.clone().find(|at| is_success(sentence, *at)) {
            if is_stated(at) {
                self.read_verdict(sentence, range, at);
            } else {
                self.named.clear();
            }
        } else if !first.is_asserted {
            self.named.clear();
        } else if !is_aside(sentence, &range) {
            self.read_mention(phrase, range.start);
        }
    }

    fn read_mention(&mut self, phrase: &[Token], start: usize) {
        let object = after_verb(phrase);
        let has_verb = object.len() < phrase.len() || has_word(phrase, |word| is_auxiliary(word) || is_fault(word));
        let check = named(object);
        if self.are_old && check.is_none() && !has_verb {
            return;
        }
        if has_verb || self.are_old {
            self.named.clear();
            (self.are_objects, self.are_old) = (has_verb, false);
            self.were_not_run = has_verb
                && !has_word(phrase, |word| {
                    matches!(word, "ran" | "reran" | "re-ran" | "executed" | "verified" | "validated")
                });
        }
        let is_new = has_word(phrase, |word| matches!(word, "added" | "wrote" | "created" | "updated" | "fixed"));
        self.named.extend(check.map(|check| (if is_new { narrowed(check) } else { check }, start)));
    }

    fn read_verdict(&mut self, sentence: &Sentence, range: Range<usize>, at: usize) {
        let subject = after_verb(without_auxiliaries(sentence.slice(range.start..at)));
        let subject = match subject {
            [rest @ .., verb, to] if matches!(verb.word(), "continue" | "continues") && to.word() == "to" => rest,
            _ => subject,
        };
        let is_pronoun = |token: &Token| {
            matches!(
                token.word(),
                "they" | "it" | "which" | "all" | "of" | "them" | "everything" | "both" | "total" | "with"
            ) || count_in(token).is_some()
        };
        if subject.iter().all(is_pronoun) {
            return self.read_verdict_on_named(sentence, range, at, subject.iter().find_map(count_in));
        }
        let check = named(subject).filter(|check| fits(check, sentence, at, subject));
        let is_plural = has_word(sentence.slice(range.clone()), |word| matches!(word, "all" | "both" | "pass" | "are"));
        if self.are_objects || (check.is_none() && !is_plural) {
            self.named.clear();
        }
        if let Some(mut check) = check {
            let phrase_end = sentence.phrase_around(at).end;
            if matches!(sentence.word(phrase_end), "(" | ":" | "—") {
                take_count(&mut check, sentence.after(phrase_end));
            }
            self.named.push((check, range.start));
        }
        self.pass_named(range.end);
    }

    /// A verdict with no check of its own: "they all pass", "42 passed".
    fn read_verdict_on_named(&mut self, sentence: &Sentence, range: Range<usize>, at: usize, number: Option<u64>) {
        let says_pass = sentence.word(at).starts_with("pass");
        let is_vague = !says_pass && sentence.word(at) != "green";
        if (is_vague && (self.are_old || self.were_not_run)) || number == Some(0) {
            return;
        }
        if says_pass && number.is_some() {
            if self.named.is_empty() && !has_word(sentence.tokens, |word| matches!(word, "checks" | "ci")) {
                self.named
                    .push((Subject::TestsPass { scope: TestScope::Unstated, count: None, tool: None }, range.start));
            }
            if let Some((Subject::TestsPass { count, .. }, _)) = self.named.last_mut() {
                *count = number;
            }
        }
        self.pass_named(range.end);
    }

    fn pass_named(&mut self, end: usize) {
        let start = self.named.first().map_or(0, |(_, start)| *start);
        // "65 tests and 14 doctests": neither number is the runner's total for sure.
        let is_sum = self.named.iter().filter(|(check, _)| check.kind() == ClaimKind::TestsPass).count() > 1;
        let mut has_tests = false;
        for (mut subject, _) in self.named.drain(..) {
            if is_sum && let Subject::TestsPass { count, scope, .. } = &mut subject {
                if has_tests && *scope == TestScope::Unstated {
                    continue;
                }
                has_tests = true;
                *count = None;
            }
            self.found.push(ClaimMatch { subject, tokens: start..end });
        }
        (self.are_objects, self.are_old, self.were_not_run) = (false, false, false);
    }
}

/// An aside does not part a check from its verdict: "40 tests (was 37), all passing".
fn is_aside(sentence: &Sentence, phrase: &Range<usize>) -> bool {
    let is_bracketed = sentence.word_before(phrase.start) == "(" && sentence.word(phrase.end) == ")";
    is_bracketed && named(sentence.slice(phrase.clone())).is_none()
}

/// A tick with words of its own after it leaves the verdict to them: "Tests: ✅ 42 passed".
fn is_tick_of_verdict(sentence: &Sentence, at: usize) -> bool {
    sentence.tokens.get(at).is_some_and(|tick| tick.word() == "✓" && tick.is_asserted)
        && !has_word(sentence.rest_of_phrase(at), |word| word.starts_with("pass"))
}

/// Wordings that do not put a check before its verdict: "it compiles", "clean build", "no lint errors".
fn idiom(sentence: &Sentence, at: usize, phrase: &Range<usize>) -> Option<Subject> {
    let (before, after) = (sentence.slice(phrase.start..at), sentence.slice(at + 1..phrase.end));
    let is_well = || says_well(sentence, at + 1);
    let ends = || after.iter().all(|token| matches!(token.word(), "now" | "again" | "too"));
    let compiled = || match named(without_auxiliaries(before)) {
        Some(check @ Subject::LintOk { .. }) => check,
        _ => Subject::BuildOk { tool: None },
    };
    match sentence.word(at) {
        "compiles"
            if takes_no_object(sentence, at)
                && !has_word(before, |word| matches!(word, "that" | "which" | "regex")) =>
        {
            Some(compiled())
        }
        "builds" if is_well() || (ends() && has_word(before, is_whole_project)) => Some(compiled()),
        "compile" | "compiled" | "built" | "rebuilt" | "build" | "compiling" | "building" if is_well() => {
            Some(compiled())
        }
        "built" | "compiled" if sentence.word_before(at) == "successfully" && ends() => Some(compiled()),
        "typechecks" | "type-checks" | "lints" if is_well() || ends() && !before.is_empty() => {
            Some(Subject::LintOk { tool: None })
        }
        "clean" | "green" | "successful" if before.iter().all(|token| token.word() == "a") && after.len() <= 2 => {
            named(after).filter(|check| check.kind() != ClaimKind::TestsPass || sentence.word(at) == "green")
        }
        "ran" | "reran"
            if sentence.word_before(at) == "successfully" || has_word(after, |word| word == "successfully") =>
        {
            named(after).filter(|check| check.kind() != ClaimKind::LintOk)
        }
        "passes" | "passed" if has_word(before, is_whole_project) => named(after),
        "passes" if sentence.word_before(at) == "and" => named(after),
        "passing" if before.last().and_then(count_in).is_some() && has_word(after, |word| word == "tests") => {
            Some(Subject::TestsPass { scope: TestScope::Unstated, count: None, tool: None })
        }
        "no" | "zero" | "0"
            if before.iter().all(|token| is_auxiliary(token.word()) || matches!(token.word(), "there" | "now")) =>
        {
            let fault = after.iter().take(4).position(|token| is_fault(token.word()))?;
            if fault == 0 && matches!(sentence.word(at + 1), "failing" | "failed") && sentence.word(at) == "no" {
                return named(after.get(1..)?);
            }
            let check = named(after.get(..fault)?)?;
            (check.kind() != ClaimKind::TestsPass || sentence.word(at + 1 + fault) == "failures").then_some(check)
        }
        _ => None,
    }
}

#[rustfmt::skip]
fn is_whole_project(word: &str) -> bool {
    matches!(
        word,
        "it" | "everything" | "project" | "code" | "app" | "crate" | "workspace" | "package" | "site" | "solution"
            | "implementation"
    )
}

/// "The tests are clean" and "the format is fine" describe the code, not a run.
fn fits(check: &Subject, sentence: &Sentence, verdict: usize, subject: &[Token]) -> bool {
    let is_vague = matches!(sentence.word(verdict), "fine" | "works" | "ok" | "happy");
    match subject.last().map(Token::word) {
        Some("type" | "format") => false,
        Some("types" | "formatting" | "typescript") => !is_vague,
        _ if check.kind() == ClaimKind::TestsPass => {
            !matches!(sentence.word(verdict), "fine" | "works" | "clean" | "has")
                && !has_word(subject, |word| matches!(word, "other" | "remaining" | "rest" | "manual" | "only"))
        }
        _ => true,
    }
}

/// A count that follows the verdict: "tests pass (42/42)", "the suite is green: 74 tests", "Tests ✅ 42/42".
fn take_count(check: &mut Subject, after: &[Token]) {
    let is_unit =
        |token: &Token| matches!(token.word(), "tests" | "specs" | "examples" | "in" | "total" | "passed" | "passing");
    if let Subject::TestsPass { count: count @ None, .. } = check
        && let Some([number, units @ ..]) = after.split(ends_phrase).next()
        && (units.iter().all(is_unit) || units.first().is_some_and(|unit| unit.word().starts_with("pass")))
        // "(40 tests and 3 doctests)" gives no total.
        && after.get(units.len() + 1).is_none_or(|joint| joint.word() != "and")
    {
        *count = count_in(number);
    }
}

/// Tests that the agent has just written are some of the tests, and their number is not a runner's total.
fn narrowed(check: Subject) -> Subject {
    match check {
        Subject::TestsPass { tool, .. } => {
            Subject::TestsPass { scope: TestScope::Part("new".to_owned()), count: None, tool }
        }
        other => other,
    }
}

/// Beside a tick or under "These passed", a name is enough; "✅ Added tests" only says that a task is done.
fn is_bare_name(sentence: &Sentence) -> bool {
    let name = sentence.tokens.split(ends_phrase).find(|phrase| !phrase.is_empty()).unwrap_or_default();
    let is_command = name.iter().all(|token| token.form == TokenKind::Code);
    let is_short = sentence.tokens.len() <= 3 || sentence.section == SectionKind::Passed;
    named(name).is_some()
        && (is_command || is_short)
        && !has_word(name, |word| is_past(word) || is_determiner(word) && word != "all")
        && !has_word(sentence.tokens, |word| matches!(word, "not" | "skipped"))
}

/// An admitted failure takes back a claim about the tests, and about any check that it follows directly.
fn survives_failure(found: &ClaimMatch, sentence: &Sentence) -> bool {
    let is_excepted = matches!(sentence.word(found.tokens.end + 1), "except" | "apart" | "aside");
    found.subject.kind() != ClaimKind::TestsPass
        && !is_excepted
        && !has_word(sentence.slice(found.tokens.clone()), |word| matches!(word, "except" | "✗"))
}
