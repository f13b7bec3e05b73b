//! Turns a report into output. Every path through here passes the redactor; renderers decide nothing.

mod excerpt;
mod html;
mod json;
mod json_stream;
mod markdown;
mod sarif;
mod terminal;

use std::fmt::Write;

pub use self::json::{escaped as escaped_json, escaped_line as escaped_json_line, masked as masked_json};
pub use self::json_stream::write as json_stream;
pub use self::sarif::render as sarif;
pub use self::terminal::wrap;
use crate::base::error::Result;
use crate::detect::Redactor;
use crate::report::{Document, Report, TextKind, Tone};

/// Characters of one piece of text that people are shown. JSON holds all of it.
const MAX_TEXT_LENGTH: usize = 4000;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum OutputFormat {
    #[default]
    Text,
    Json,
    Markdown,
    Html,
}

/// `width` is the terminal's; without one, no line is wrapped.
pub fn report(report: &impl Report, format: OutputFormat, redactor: &Redactor, width: Option<usize>) -> Result<String> {
    let document = || displayable_document(report.document(), redactor);
    Ok(match format {
        OutputFormat::Text => terminal::render(&document(), width),
        OutputFormat::Json => json::render(report, redactor)?,
        OutputFormat::Markdown => match report.comment() {
            Some((comment, local_paths)) => {
                // After the redactor, which would not know a secret that had been altered.
                let mut comment = displayable_document(comment, redactor);
                comment.edit_text(|text, _| *text = local_paths.hide(text));
                markdown::comment(&comment)
            }
            None => markdown::render(&document()),
        },
        OutputFormat::Html => html::render(&document()),
    })
}

fn displayable_document(mut document: Document, redactor: &Redactor) -> Document {
    document.edit_text(|text, kind| {
        *text = match kind {
            _ if text.is_empty() => return,
            TextKind::Line => displayable(text, redactor),
            // As a shell marks the further lines of a command.
            TextKind::Script => displayable_lines(text, redactor).replace('\n', "\n> "),
            TextKind::Block => spelled_out(&redactor.redact(text), usize::MAX),
        }
    });
    document
}

/// Masks secrets, and only then cuts the text and spells out what a terminal would obey. It stays on one line, so that
/// a name in it cannot pass for a line of ours.
pub fn displayable(text: &str, redactor: &Redactor) -> String {
    displayable_lines(text, redactor).replace('\n', "\\n")
}

/// Like [`displayable`], but line feeds stay.
pub fn displayable_lines(text: &str, redactor: &Redactor) -> String {
    spelled_out(&redactor.redact(text), MAX_TEXT_LENGTH)
}

fn spelled_out(masked: &str, max_length: usize) -> String {
    let mut shown = String::new();
    for (position, character) in masked.replace("\r\n", "\n").chars().enumerate() {
        match character {
            _ if position == max_length => return shown + "…",
            '\n' => shown.push('\n'),
            '\t' => shown.push_str("    "),
            _ if steers_the_display(character) => _ = write!(shown, "{}", character.escape_default()),
            _ => shown.push(character),
        }
    }
    shown
}

/// Control characters, line separators and the marks that reorder text.
fn steers_the_display(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{061c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Tone never rests on colour alone.
fn mark(tone: Tone) -> &'static str {
    match tone {
        Tone::Plain => "",
        Tone::Good => "✓",
        Tone::Unsure => "?",
        Tone::Bad => "✗",
    }
}

#[cfg(test)]
mod tests;
