//! A document as one HTML file that loads nothing and runs nothing.

use super::mark;
use crate::base::text::clock;
use crate::report::{Document, Row, TimelineRow, Tone};

const STYLE: &str = include_str!("page.css");

pub fn render(document: &Document) -> String {
    let headline = escape(&document.headline);
    let mut body = Vec::new();
    body.extend(document.context.iter().map(|context| format!(r#"<p class="context">{}</p>"#, escape(context))));
    body.push(format!(r#"<h1 class="{}">{headline}</h1>"#, class(document.tone)));
    for section in document.shown_sections() {
        if !section.title.is_empty() {
            body.push(format!("<h2>{}</h2>", escape(&section.title)));
        }
        let whole = section.is_split.then(|| section.rows.iter().filter_map(|row| row.label.parse::<u64>().ok()).sum());
        body.push(format!(
            "<table>\n{}</table>",
            section.rows.iter().map(|row| table_row(row, whole)).collect::<String>()
        ));
    }
    body.extend((!document.timeline.is_empty()).then(|| timeline(&document.timeline)));
    if !document.next.is_empty() {
        body.push("<h2>Next</h2>".to_owned());
    }
    for step in &document.next {
        body.push(format!("<p><code>{}</code> {}</p>", escape(&step.command), escape(&step.purpose)));
    }
    if !document.caveats.is_empty() {
        let caveats: String = document.caveats.iter().map(|caveat| format!("<li>{}</li>\n", escape(caveat))).collect();
        body.push(format!("<h2>What this cannot prove</h2>\n<ul class=\"context\">\n{caveats}</ul>"));
    }
    format!(
        r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>afterrun: {headline}</title>
<style>
{STYLE}</style>
<main>
{}
</main>
</html>
"#,
        body.join("\n")
    )
}

/// With a `whole`, the row's label is its share of that.
fn table_row(row: &Row, whole: Option<u64>) -> String {
    let share = whole.zip(row.label.parse::<u64>().ok());
    let bar = share
        .map(|(whole, part)| format!(r#"<span class="bar" style="width: {}%"></span>"#, part * 100 / whole.max(1)));
    let (class, mark, label) = (class(row.tone), mark(row.tone), escape(&row.label));
    format!("<tr><th class=\"{class}\">{mark} {label}</th><td>{}{}</td></tr>\n", content(row), bar.unwrap_or_default())
}

fn content(row: &Row) -> String {
    row.details.iter().fold(escape(&row.subject), |text, detail| format!("{text}<small>{}</small>", escape(detail)))
}

fn timeline(moments: &[TimelineRow]) -> String {
    let mut moments: Vec<_> = moments.iter().collect();
    let has_times = moments.iter().any(|moment| moment.time.is_some());
    moments.sort_by_key(|moment| (moment.time.is_none(), moment.time, moment.line.filter(|_| !has_times)));
    let item = |TimelineRow { time, row, .. }: &TimelineRow| {
        let time = time
            .map_or("<time></time>".to_owned(), |time| format!(r#"<time datetime="{time}">{}</time>"#, clock(time)));
        let (class, mark, label) = (class(row.tone), mark(row.tone), escape(&row.label));
        format!("<li>{time}<b class=\"{class}\">{mark} {label}</b><span>{}</span></li>\n", content(row))
    };
    format!("<h2>Timeline</h2>\n<ol class=\"timeline\">\n{}</ol>", moments.into_iter().map(item).collect::<String>())
}

fn class(tone: Tone) -> &'static str {
    match tone {
        Tone::Plain => "plain",
        Tone::Good => "good",
        Tone::Unsure => "unsure",
        Tone::Bad => "bad",
    }
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;").replace('\'', "&#39;")
}
