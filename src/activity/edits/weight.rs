//! Weighing an edit by its content: did it change code, or only comments and layout?

use std::path::Path;

use super::Weight;
use crate::agents::session::Replacement;
use crate::shell::runners::Language;

/// Comments that tools obey.
#[rustfmt::skip]
const DIRECTIVES: &[&str] = &[
    "//go:", "// +build", "// Output:", "// Unordered output:", "//export ", "/// <reference", "-environment ", "@jsx",
    "@flow", "@ts-check", "#!", "coding:", "coding=", "frozen_string_literal", "#Requires", "@dataProvider", "@test",
    "```", ">>>", "iex>",
];
/// Comments that silence a linter or a type checker.
#[rustfmt::skip]
const SUPPRESSIONS: &[&str] = &[
    "noqa", "type: ignore", "nolint", "NOLINT", "-disable", ":disable", "disable=", "-ignore", ": ignore", "@ts-expect-error",
    "@ts-nocheck", "nosec",
];

const LABELLED_MANIFESTS: &[&str] = &["package.json", "pyproject.toml", "Cargo.toml", "composer.json", "pubspec.yaml"];

/// The lexical rules of a kind of file, as far as weighing needs them.
#[derive(Clone, Copy, Default)]
struct Syntax {
    line_comments: &'static [&'static str],
    has_block_comments: bool,
    has_docstrings: bool,
    /// `'` opens a string, and a formatter may swap it for `"`.
    has_single_quoted_strings: bool,
    indentation_matters: bool,
    has_optional_semicolons: bool,
}

impl Syntax {
    /// `None` for a file in which any byte may matter.
    fn of(path: &Path) -> Option<Self> {
        let slashes = Self { line_comments: &["//"], has_block_comments: true, ..Self::default() };
        let hashes = Self { line_comments: &["#"], ..Self::default() };
        let indented = Self { indentation_matters: true, ..hashes };
        Some(match Language::of(path) {
            Some(Language::JavaScript) => {
                Self { has_single_quoted_strings: true, has_optional_semicolons: true, ..slashes }
            }
            Some(Language::Python) => Self { has_docstrings: true, has_single_quoted_strings: true, ..indented },
            Some(Language::Ruby | Language::Elixir | Language::Shell | Language::PowerShell) => indented,
            Some(Language::Terraform) => hashes,
            Some(Language::Lua) => Self { line_comments: &["--"], ..Self::default() },
            Some(Language::Haskell) => Self { line_comments: &["--"], ..indented },
            Some(_) => slashes,
            None => match path.extension()?.to_str()? {
                "json" | "jsonc" | "json5" | "scss" | "less" | "proto" => slashes,
                "css" => Self { line_comments: &[], ..slashes },
                "toml" => hashes,
                "yml" | "yaml" => indented,
                "sql" => Self { line_comments: &["--"], ..slashes },
                _ => return None,
            },
        })
    }
}

/// The weight of an edit to `path`. Without its content, it is taken to change code.
pub fn of(path: &Path, replacements: &[Replacement]) -> Weight {
    if replacements.is_empty() {
        return Weight::Code;
    }
    let syntax = Syntax::of(path);
    let weigh = |Replacement { before, after }: &Replacement| match syntax {
        _ if before == after => Weight::Layout,
        _ if only_relabels(path, before, after) => Weight::Comment,
        Some(syntax) => weigh_texts(&Lexed::of(before, syntax), &Lexed::of(after, syntax)),
        None => Weight::Code,
    };
    replacements.iter().map(weigh).max().unwrap_or(Weight::Code)
}

/// Whether all that changed is the version or description that a manifest gives its own package.
fn only_relabels(path: &Path, before: &str, after: &str) -> bool {
    let is_label = |line: &str| {
        let key = line.split([':', '=']).next().unwrap_or_default().trim().trim_matches('"');
        // A table of its own gives a dependency a `version` line too.
        key == "description" || key == "version" && !before.contains("dependencies.")
    };
    let rest = |text| str::lines(text).filter(|line| !is_label(line));
    path.file_name().is_some_and(|name| LABELLED_MANIFESTS.iter().any(|manifest| name == *manifest))
        && rest(before).eq(rest(after))
}

fn weigh_texts(before: &Lexed, after: &Lexed) -> Weight {
    if before.tokens != after.tokens || before.comments_with(DIRECTIVES) != after.comments_with(DIRECTIVES) {
        Weight::Code
    } else if before.comments_with(SUPPRESSIONS).len() > after.comments_with(SUPPRESSIONS).len() {
        Weight::Suppression
    } else if before.comments != after.comments {
        Weight::Comment
    } else {
        Weight::Layout
    }
}

#[derive(PartialEq, Eq)]
enum Token<'a> {
    /// A word or a mark.
    Code(&'a str),
    /// The content of a string.
    Text(&'a str),
    /// The start of a line whose indentation matters.
    Indent(&'a str),
}

/// A fragment of source, with its code apart from its comments. The fragment may begin anywhere in its file.
struct Lexed<'a> {
    tokens: Vec<Token<'a>>,
    comments: Vec<&'a str>,
}

impl<'a> Lexed<'a> {
    fn of(text: &'a str, syntax: Syntax) -> Self {
        let mut lexed = Self { tokens: Vec::new(), comments: Vec::new() };
        let (mut rest, mut depth, mut indent) = (text, 0_usize, None);
        while !rest.is_empty() {
            let code = rest.trim_start();
            let (space, is_first) = (&rest[..rest.len() - code.len()], rest.len() == text.len());
            let starts_line = is_first || space.contains('\n');
            if starts_line {
                indent = space.rsplit('\n').next();
                if syntax.has_optional_semicolons {
                    lexed.drop_last(";");
                }
            }
            let Some(first) = code.chars().next() else { break };
            if let Some(length) = comment_length(code, syntax, starts_line, !space.is_empty(), depth) {
                lexed.comments.push(&code[..length]);
                rest = &code[length..];
                continue;
            }
            if let Some(indent) = indent.take()
                && syntax.indentation_matters
                && depth == 0
            {
                lexed.tokens.push(Token::Indent(indent));
            }
            match first {
                '(' | '[' | '{' => depth += 1,
                ')' | ']' | '}' => {
                    depth = depth.saturating_sub(1);
                    // On one line, the comma of `(x,)` makes a tuple.
                    if starts_line || first != ')' {
                        lexed.drop_last(",");
                    }
                }
                _ => {}
            }
            let (token, length) = token_at(code, first, syntax);
            lexed.tokens.push(token);
            rest = &code[length..];
        }
        if syntax.has_optional_semicolons {
            lexed.drop_last(";");
        }
        lexed
    }

    fn drop_last(&mut self, mark: &str) {
        self.tokens.pop_if(|token| matches!(token, Token::Code(last) if *last == mark));
    }

    fn comments_with(&self, marks: &[&str]) -> Vec<&'a str> {
        self.comments.iter().copied().filter(|comment| marks.iter().any(|mark| comment.contains(mark))).collect()
    }
}

/// The length of the comment with which `code` begins, if it does.
fn comment_length(code: &str, syntax: Syntax, starts_line: bool, follows_space: bool, depth: usize) -> Option<usize> {
    let line = || code.find('\n').unwrap_or(code.len());
    let up_to = |end: &str| code[end.len()..].find(end).map(|at| at + 2 * end.len());
    // Without space before it, `//` or `#` may be part of an address in a string that began outside the fragment.
    let stands_free = starts_line || follows_space;
    if stands_free && syntax.line_comments.iter().any(|mark| code.starts_with(mark)) {
        return Some(line());
    }
    if syntax.has_block_comments && code.starts_with("/*") {
        return up_to("*/").or((starts_line).then_some(code.len()));
    }
    // The middle of a block comment that began outside the fragment.
    let continues_block = code.starts_with("*/") || code.starts_with("* ") || code[..line()].trim_end() == "*";
    if syntax.has_block_comments && starts_line && continues_block && !code[..line()].trim_end().ends_with(';') {
        return Some(line());
    }
    let quotes = ["\"\"\"", "'''"].into_iter().find(|quotes| code.starts_with(quotes))?;
    if syntax.has_docstrings && starts_line && depth == 0 { up_to(quotes) } else { None }
}

fn token_at(code: &str, first: char, syntax: Syntax) -> (Token<'_>, usize) {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let length = match first {
        '"' | '\'' | '`' => string_length(code, first).unwrap_or(1),
        _ if is_word(first) => code.find(|c| !is_word(c)).unwrap_or(code.len()),
        _ => first.len_utf8(),
    };
    let is_plain_string = length > 1 && (first == '"' || first == '\'' && syntax.has_single_quoted_strings);
    (if is_plain_string { Token::Text(&code[1..length - 1]) } else { Token::Code(&code[..length]) }, length)
}

/// The length of a string with its quotes. `None` for a lone `'`, as in a lifetime or an apostrophe.
fn string_length(code: &str, quote: char) -> Option<usize> {
    let triple = String::from_iter([quote; 3]);
    if let Some(body) = code.strip_prefix(&triple) {
        return body.find(&triple).map(|end| end + 6);
    }
    let mut chars = code.char_indices().skip(1);
    while let Some((at, c)) = chars.next() {
        match c {
            '\\' => _ = chars.next(),
            '\n' if quote == '\'' => return None,
            _ if c == quote => return Some(at + 1),
            _ => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[rustfmt::skip]
    fn an_edit_weighs_what_its_content_changes() {
        use Weight::{Code, Comment, Layout, Suppression};
        let cases = [
            ("a.ts", "add(\n  one,\n  'two',\n)", "add(one, \"two\");", Layout),
            ("a.py", "total(\n    a,\n    b,\n)", "total(a, b)\n\n", Layout),
            ("a.go", "\tx:=1", "    x := 1", Layout),
            ("a.py", "x = 1  # up", "# Half to even.\nx = 1", Comment),
            ("a.py", "def f():\n    return 1", "def f():\n    \"\"\"One.\"\"\"\n    return 1", Comment),
            ("a.go", "_ = f()", "_ = f() //nolint:errcheck // best effort", Comment),
            ("a.java", " * Rounds up.\n */", " * Rounds down.\n */", Comment),
            ("a.tsx", "{/* old */}", "{/* new */}", Comment),
            ("a.rs", "fn f<'a>(x: &'a str) {} // é", "fn f<'a>(x: &'a str) {} // ü", Comment),
            ("a.py", "f(x)  # type: ignore", "f(x)", Suppression),
            ("a.py", "if a:\n    b()\nc()", "if a:\n    b()\n    c()", Code),
            ("a.py", "x = (1,)", "x = (1)", Code),
            ("a.py", "x = 'a # b'", "x = 'a # c'", Code),
            ("a.py", "q = \"\"\"\n# a\n\"\"\"", "q = \"\"\"\n# b\n\"\"\"", Code),
            ("a.py", "\"\"\"\n>>> f()\n1\n\"\"\"", "\"\"\"\n>>> f()\n2\n\"\"\"", Code),
            ("a.ts", "https://a.example", "https://b.example", Code),
            ("a.ts", "say('a b')", "say('a  b')", Code),
            ("a.ts", "check()", "// check()", Code),
            ("a.c", "  * rate;", "  * tax;", Code),
            ("a.go", "//go:build unit", "//go:build e2e", Code),
            ("a.yml", "a:\n  b: 1", "a:\nb: 1", Code),
            ("package.json", "\"version\": \"1.0.0\",", "\"version\": \"1.1.0\",", Comment),
            ("package.json", "\"zod\": \"3.0.0\",", "\"zod\": \"4.0.0\",", Code),
            ("Cargo.toml", "[dependencies.log]\nversion = \"1\"", "[dependencies.log]\nversion = \"2\"", Code),
            ("Makefile", "\tcc", "  cc", Code),
        ];
        for (name, before, after, weight) in cases {
            let replacement = Replacement { before: before.into(), after: after.into() };
            assert_eq!(of(name.as_ref(), &[replacement]), weight, "{name}: {before:?} to {after:?}");
        }
        assert_eq!(of("a.py".as_ref(), &[]), Code);
    }
}
