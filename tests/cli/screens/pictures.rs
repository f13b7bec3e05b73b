//! The README's pictures, drawn from real screens. `UPDATE=1 cargo test picture` draws them again.

use std::fs;

use regex::Regex;

use super::{DAY, is_updating};
use crate::docs::project;
use crate::support::{Run, Sandbox};

fn picture(screen: &str) -> String {
    let piece = Regex::new("((?:\u{1b}\\[\\d+m)*)([^\u{1b}]+)").unwrap();
    let classes = [("1", "strong"), ("2", "faint"), ("31", "bad"), ("32", "good"), ("33", "unsure")];
    let span = |found: regex::Captures| {
        let own = classes.iter().filter(|(code, _)| found[1].contains(&format!("[{code}m"))).map(|(_, class)| *class);
        format!(
            "<tspan class=\"{}\">{}</tspan>",
            own.collect::<Vec<_>>().join(" "),
            found[2].replace('&', "&amp;").replace('<', "&lt;")
        )
    };
    let line = |(row, text): (usize, &str)| {
        let spans: String = piece.captures_iter(text.trim_end_matches("\u{1b}[0m")).map(span).collect();
        format!("<text x=\"16\" y=\"{}\">{spans}</text>\n", 28 + row * 18)
    };
    let (rows, height) = (screen.lines().enumerate().map(line).collect::<String>(), 32 + screen.lines().count() * 18);
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 1060 {height}\" xml:space=\"preserve\">\n<style>text {{ font: 13px \
         ui-monospace, Menlo, Consolas, monospace; fill: #e6edf3; white-space: pre }} .strong {{ font-weight: bold }} .faint {{ fill: #9198a1 }} \
         .bad {{ fill: #ff7b72 }} .good {{ fill: #3fb950 }} .unsure {{ fill: #d29922 }}</style>\n\
         <rect width=\"100%\" height=\"100%\" rx=\"8\" fill=\"#0d1117\"/>\n{rows}</svg>\n"
    )
}

#[track_caller]
fn assert_is_drawn(name: &str, screen: &str) {
    let (path, drawn) = (project(&format!("docs/{name}.svg")), picture(screen));
    if is_updating() {
        fs::write(&path, &drawn).unwrap();
    }
    let unsteady = Regex::new(r"\b[0-9a-f]{7}\b|\d\d:\d\d|\d+ min").unwrap();
    assert_eq!(unsteady.replace_all(&fs::read_to_string(path).unwrap(), ""), unsteady.replace_all(&drawn, ""));
}

#[test]
fn the_first_is_the_demos_output() {
    let sandbox = Sandbox::new();
    let screen = Run::of(sandbox.program(&["demo"]).env("CLICOLOR_FORCE", "1").env("COLUMNS", "128")).stdout;
    assert_is_drawn("demo", &format!("$ afterrun\n{screen}"));
}

#[test]
fn the_others_are_from_the_guides_day() {
    for name in ["inbox", "review"] {
        assert_is_drawn(name, &DAY.in_color[name]);
    }
}
