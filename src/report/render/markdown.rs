//! A document as GitHub-flavoured Markdown, in which outside text stays text.

use super::mark;
use crate::report::{Document, Section};

pub fn render(document: &Document) -> String {
    let mut blocks = vec![format!("### {}", labelled(mark(document.tone), &document.headline))];
    blocks.extend(document.context.as_deref().map(escape));
    for section in document.shown_sections() {
        if !section.title.is_empty() {
            blocks.push(format!("#### {}", escape(&section.title)));
        }
        blocks.push(table(section));
    }
    if !document.next.is_empty() {
        let steps = document.next.iter().map(|step| format!("- {}: {}", code(&step.command), escape(&step.purpose)));
        blocks.extend(["#### Next".to_owned(), steps.collect::<Vec<_>>().join("\n")]);
    }
    if !document.caveats.is_empty() {
        let caveats: Vec<_> = document.caveats.iter().map(|caveat| format!("- {caveat}")).collect();
        blocks.extend(["#### What this cannot prove".to_owned(), caveats.join("\n")]);
    }
    blocks.join("\n\n") + "\n"
}

fn table(section: &Section) -> String {
    let columns = if section.rows.iter().any(|row| !row.details.is_empty()) { 3 } else { 2 };
    let head: String =
        section.columns.iter().take(columns).map(|title| format!("{} |", format!(" {title}").trim_end())).collect();
    let mut lines = vec![format!("|{head}"), format!("|{}", "-|".repeat(columns))];
    for row in &section.rows {
        let details = row.details.iter().map(|detail| escape(detail)).collect::<Vec<_>>().join("<br>");
        let cells = [labelled(mark(row.tone), &row.label), escape(&row.subject), details];
        // A bar ends a cell even inside a code span.
        let cells: Vec<_> = cells.iter().take(columns).map(|cell| cell.replace('|', "\\|")).collect();
        lines.push(format!("| {} |", cells.join(" | ")));
    }
    lines.join("\n")
}

fn labelled(mark: &str, text: &str) -> String {
    format!("{mark} {}", escape(text)).trim().to_owned()
}

fn escape(text: &str) -> String {
    text.split_whitespace().enumerate().map(escape_word).collect::<Vec<_>>().join(" ")
}

fn escape_word((position, word): (usize, &str)) -> String {
    // Forges turn these into mentions, references and links whatever backslashes stand in them.
    let lower = word.to_lowercase();
    if word.contains(['@', '#']) || ["://", "www.", "gh-"].iter().any(|sign| lower.contains(sign)) {
        return code(word);
    }
    let mut escaped = String::new();
    for character in word.chars() {
        let opens_a_list = position == 0 && "-+.)".contains(character);
        if "\\`*_[]<>&~$!".contains(character) || opens_a_list {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

fn code(text: &str) -> String {
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let (fence, padding) = ("`".repeat(longest_run + 1), if longest_run > 0 { " " } else { "" });
    format!("{fence}{padding}{text}{padding}{fence}")
}
