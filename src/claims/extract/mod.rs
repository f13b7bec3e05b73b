//! Finds claims in an agent's prose.
//!
//! Markdown is cut into passages (`markdown`), each in the `section` that its `title` opens. A passage becomes tokens
//! and sentences, `mood` marks the words that the agent asserts, and one module for each family of claims reads those.

mod check_name;
mod checks;
mod cue;
mod delivery;
mod files;
mod git;
mod identity;
mod markdown;
mod mood;
mod outcome;
mod path;
mod section;
mod sentence;
mod setup;
#[cfg(test)]
mod tests;
mod title;
mod token;

use std::collections::HashSet;
use std::ops::Range;

use super::{Claim, Subject, TestScope};
use crate::activity::Activity;
use markdown::Passage;
use section::SectionKind;
use sentence::Sentence;
use token::Token;

/// A claim, and the tokens of its sentence that make it.
struct ClaimMatch {
    subject: Subject,
    tokens: Range<usize>,
}

/// The place of a message in its session. What the session did by then can settle what a word means.
#[derive(Clone, Copy)]
pub struct MessageContext<'a> {
    pub activity: &'a Activity<'a>,
    /// Of the message among the session's events.
    pub position: usize,
}

/// Whether a message could hold a claim, in some session.
pub fn may_hold_claims(markdown: &str) -> bool {
    !claims(markdown, None).is_empty()
}

/// The claims in one message, in order and without repeats.
pub fn claims(markdown: &str, _context: Option<MessageContext>) -> Vec<Claim> {
    let mut claims = Vec::new();
    let mut seen = HashSet::new();
    markdown::each_passage(markdown, |passage| {
        if passage.section != SectionKind::Plain || cue::may_claim(passage.text) {
            let found = in_passage(markdown, &passage).into_iter();
            claims.extend(found.filter(|claim| seen.insert((claim.subject.clone(), claim.purposes()))));
        }
    });
    claims
}

fn in_passage(markdown: &str, passage: &Passage) -> Vec<Claim> {
    let mut claims = Vec::new();
    let mut latest: Vec<Claim> = Vec::new();
    let mut checks = checks::CheckReader::default();
    let mut section = passage.section;
    token::each_sentence(passage.text, |tokens| {
        mood::mark(tokens);
        let sentence = Sentence { tokens, section: std::mem::replace(&mut section, SectionKind::Plain) };
        // "40 tests pass. Two still fail."
        if !latest.is_empty() && outcome::admits_failure(&sentence) {
            latest.retain(|claim| !matches!(claim.subject, Subject::TestsPass { scope: TestScope::Unstated, .. }));
        }
        claims.append(&mut latest);
        for ClaimMatch { subject, tokens } in read(&sentence, &mut checks) {
            if let Some(quote) = quote(markdown, passage.start, sentence.slice(tokens)) {
                latest.push(Claim { subject, quote: tidy(quote, passage.text), is_sure: true });
            }
        }
    });
    claims.append(&mut latest);
    claims
}

fn read(sentence: &Sentence, checks: &mut checks::CheckReader) -> Vec<ClaimMatch> {
    let mut found = checks.read(sentence);
    found.extend(files::listed(sentence));
    found.extend(setup::listed(sentence));
    found.extend(git::nothing_to_commit(sentence));
    for (at, _) in sentence.tokens.iter().enumerate().filter(|(_, token)| token.is_asserted) {
        for family in [git::read, identity::read, files::read, setup::read, delivery::read] {
            let subjects = family(sentence, at).into_iter();
            found.extend(subjects.map(|subject| ClaimMatch { subject, tokens: sentence.clause_around(at) }));
        }
    }
    // "Added PORT to `.env`" is one claim, about the variable.
    let file_of =
        |found: &ClaimMatch| if let Subject::EnvSet { file, .. } = &found.subject { file.clone() } else { None };
    let holders: Vec<_> = found.iter().filter_map(file_of).collect();
    found.retain(|found| !matches!(&found.subject, Subject::FileWritten { path } if holders.contains(path)));
    found.sort_by_key(|found| found.tokens.start);
    found
}

/// The text of `tokens`, widened to white space so that the redactor never meets half a secret.
fn quote<'a>(text: &'a str, passage_start: usize, tokens: &[Token]) -> Option<&'a str> {
    /// Beyond this it is data, not prose; the limit also keeps the search linear.
    const MAX_WORD_LENGTH: usize = 1024;
    let (start, end) = (passage_start + tokens.first()?.span.start, passage_start + tokens.last()?.span.end);
    let is_in_word = |byte: &u8| !byte.is_ascii_whitespace();
    let left = text.get(..start)?.bytes().rev().take(MAX_WORD_LENGTH).take_while(is_in_word).count();
    let right = text.get(end..)?.bytes().take(MAX_WORD_LENGTH).take_while(is_in_word).count();
    text.get(start - left..end + right).filter(|_| left.max(right) < MAX_WORD_LENGTH)
}

/// Drops a closing comma, and the stars of bold text. Stars inside a word or without a partner may be a secret's.
fn tidy(quote: &str, passage: &str) -> String {
    let has_bold = passage.matches("**").count().is_multiple_of(2) && quote.contains("**");
    let words = quote.trim_end_matches([',', ';']).split_inclusive(char::is_whitespace);
    let parts = words.flat_map(|word| {
        let (body, end) = word.split_at(word.trim_end().trim_end_matches([':', ',', '.', '!']).len());
        let bare = body.strip_prefix("**").unwrap_or(body);
        [if has_bold { bare.strip_suffix("**").unwrap_or(bare) } else { body }, end]
    });
    parts.collect()
}
