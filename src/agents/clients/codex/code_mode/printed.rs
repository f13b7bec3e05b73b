//! Finds each call's answer in what a script printed. It counts only if the text can be read in no other way.

use super::PrintedForm;
use super::value::{JsValue, TextPiece};
use crate::agents::values::as_exit_code;
use crate::formats::{Json, Parsed};

/// The steps, and the depth of the search, after which a text counts as unreadable.
const MAX_STEPS: usize = 20_000;
const MAX_DEPTH: usize = 600;
const RESULT_FIELDS: [&str; 3] = ["output", "exit_code", "session_id"];

/// One thing that was printed about a call.
#[derive(Debug, Clone, PartialEq)]
pub enum PrintedFact {
    Output { text: String, is_cut: bool },
    Framed(String),
    ExitCode(i32),
    Process(i32),
}

/// A piece, and the text or JSON that stands in its place.
type Placed<'a> = (&'a TextPiece, &'a str);

/// The facts in `text`, each with the number of its call. Every print in it ends with `terminator`.
pub fn facts(
    forms: &[PrintedForm],
    text: &str,
    terminator: char,
    may_end_early: bool,
) -> Option<Vec<(usize, PrintedFact)>> {
    let mut search =
        PrintSearch { forms, terminator, may_end_early, placed: Vec::new(), found: None, steps: 0, depth: 0 };
    search.form(0, text)?;
    search.found
}

/// A search through every reading. Its steps give `None` once two readings disagree, or there are too many.
struct PrintSearch<'a> {
    forms: &'a [PrintedForm],
    terminator: char,
    may_end_early: bool,
    placed: Vec<Placed<'a>>,
    found: Option<Vec<(usize, PrintedFact)>>,
    steps: usize,
    depth: usize,
}

impl<'a> PrintSearch<'a> {
    fn form(&mut self, first: usize, text: &'a str) -> Option<()> {
        let rest = self.forms.get(first..)?;
        if text.is_empty() && (self.may_end_early || rest.iter().all(|form| form.is_optional)) {
            return self.note_reading();
        }
        for (index, form) in (first..).zip(rest) {
            for choice in &form.choices {
                self.pieces(choice, text, if form.repeats { index } else { index + 1 })?;
            }
            if !form.is_optional {
                break;
            }
        }
        Some(())
    }

    fn pieces(&mut self, pieces: &'a [TextPiece], text: &'a str, next_form: usize) -> Option<()> {
        self.steps += 1;
        if self.steps > MAX_STEPS || self.depth > MAX_DEPTH {
            return None;
        }
        let Some((piece, later)) = pieces.split_first() else {
            return text.strip_prefix(self.terminator).map_or(Some(()), |rest| self.form(next_form, rest));
        };
        for length in self.lengths(piece, later.first(), text)? {
            let (own, rest) = text.split_at(length);
            self.placed.push((piece, own));
            self.depth += 1;
            self.pieces(later, rest, next_form)?;
            self.depth -= 1;
            self.placed.pop();
        }
        Some(())
    }

    /// The lengths that a piece can have at the start of `text`.
    fn lengths(&self, piece: &TextPiece, next: Option<&TextPiece>, text: &str) -> Option<Vec<usize>> {
        // Where prints have a separator of their own, none reaches past it.
        let end = if self.terminator == '\n' { None } else { text.find(self.terminator) };
        let print = text.get(..end.unwrap_or(text.len()))?;
        Some(match (piece, next) {
            (TextPiece::Literal(literal), _) => Vec::from_iter(print.starts_with(literal).then_some(literal.len())),
            (TextPiece::Json(value), _) => {
                let fits = |(parsed, _): &(Parsed, &str)| read_json(value, parsed.root(), &mut Vec::new()).is_some();
                Vec::from_iter(Parsed::prefix(print).filter(fits).map(|(_, rest)| print.len() - rest.len()))
            }
            (TextPiece::ExitCode(_) | TextPiece::Process(_), None | Some(TextPiece::Literal(_))) => {
                vec![print.find(|c: char| c != '-' && !c.is_alphanumeric()).unwrap_or(print.len())]
            }
            (_, None) if end.is_some() => vec![print.len()],
            (_, None) => print.match_indices(self.terminator).map(|(at, _)| at).collect(),
            (_, Some(TextPiece::Literal(literal))) => {
                let starts = print.match_indices(literal.chars().next()?).map(|(at, _)| at);
                starts.filter(|&at| print.as_bytes()[at..].starts_with(literal.as_bytes())).collect()
            }
            _ => return None,
        })
    }

    fn note_reading(&mut self) -> Option<()> {
        let mut facts = Vec::new();
        for &(piece, text) in &self.placed {
            self.steps += text.len() >> 12;
            read_piece(piece, text, &mut facts);
        }
        match &self.found {
            Some(earlier) => (*earlier == facts).then_some(()),
            None => {
                self.found = Some(facts);
                Some(())
            }
        }
    }
}

fn read_piece(piece: &TextPiece, text: &str, facts: &mut Vec<(usize, PrintedFact)>) {
    match *piece {
        TextPiece::Output { call, is_cut } => facts.push((call, PrintedFact::Output { text: text.to_owned(), is_cut })),
        TextPiece::Framed(call) => facts.push((call, PrintedFact::Framed(text.to_owned()))),
        TextPiece::ExitCode(call) => {
            facts.extend(text.parse().ok().and_then(as_exit_code).map(|code| (call, PrintedFact::ExitCode(code))))
        }
        TextPiece::Process(call) => facts.extend(text.parse().map(|id| (call, PrintedFact::Process(id)))),
        TextPiece::Json(ref value) => {
            Parsed::whole(text).and_then(|parsed| read_json(value, parsed.root(), facts));
        }
        TextPiece::Literal(_) | TextPiece::Unknown => {}
    }
}

/// `None` if `json` cannot be what `value` became.
fn read_json(value: &JsValue, json: Json, facts: &mut Vec<(usize, PrintedFact)>) -> Option<()> {
    match value {
        JsValue::Result(_) => {
            json.get("output").exists().then_some(())?;
            RESULT_FIELDS.iter().try_for_each(|name| read_json(&value.member(name), json.get(name), facts))
        }
        JsValue::Object(fields) => {
            json.is_object().then_some(())?;
            let mut names: Vec<_> = fields.iter().filter_map(|(key, _)| key.as_deref()).chain(RESULT_FIELDS).collect();
            names.sort_unstable();
            names.dedup();
            names.iter().try_for_each(|name| read_json(&value.member(name), json.get(name), facts))
        }
        JsValue::List(items) => {
            (json.items().count() == items.len()).then_some(())?;
            items.iter().zip(json.items()).try_for_each(|(item, json)| read_json(item, json, facts))
        }
        JsValue::Text(pieces) => {
            let text = json.text().or_else(|| json.number::<i32>().map(|number| number.to_string().into()));
            match (pieces.as_slice(), text) {
                ([TextPiece::Literal(literal)], text) if text.as_deref() != Some(literal) => return None,
                ([piece], Some(text)) => read_piece(piece, &text, facts),
                _ => {}
            }
            Some(())
        }
        _ => Some(()),
    }
}
