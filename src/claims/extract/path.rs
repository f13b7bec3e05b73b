//! Tells a path from the other things that have a dot or a slash in them.

use super::token::{Token, TokenKind, without_position};

/// The file that a token names, without a line number.
pub fn file<'a>(token: &Token<'a>) -> Option<&'a str> {
    if token.form == TokenKind::Word && !token.text.contains('.') && !is_bare_file_name(token.text) {
        return None;
    }
    let path = without_position(token.text);
    let name = path.rsplit(['/', '\\']).next()?;
    let is_file = match name.rsplit_once('.') {
        _ if is_bare_file_name(name) || is_dotenv(name) => true,
        Some(("", rest)) => {
            rest.ends_with("rc")
                || rest.ends_with("ignore")
                || matches!(rest, "editorconfig" | "gitattributes" | "DS_Store")
        }
        Some((_, extension)) => is_extension(extension) && !is_lookalike(path),
        None => false,
    };
    (is_file && is_literal(path)).then_some(path)
}

/// A file, or a folder written with its closing slash.
pub fn file_or_folder<'a>(token: &Token<'a>) -> Option<&'a str> {
    file(token).or_else(|| token.text.strip_suffix('/').filter(|folder| !folder.starts_with('/') && is_literal(folder)))
}

/// Whether a line may be a file name and nothing else.
pub fn stands_alone(line: &str) -> bool {
    !line.contains(' ') && line.contains('.')
}

pub fn is_dotenv(path: &str) -> bool {
    path.rsplit('/').next().is_some_and(|name| matches!(name, ".env" | ".envrc") || name.starts_with(".env."))
}

/// Not a pattern, a template, an address or an expression.
pub fn is_literal(path: &str) -> bool {
    !path.is_empty()
        && !path.contains(|c: char| c.is_whitespace() || "*?<>{}$=,'\"…".contains(c))
        && !path.contains("://")
        && !path.contains("...")
        && !path.starts_with(['@', '-'])
}

#[rustfmt::skip]
fn is_bare_file_name(name: &str) -> bool {
    matches!(
        name,
        "Makefile" | "Dockerfile" | "Gemfile" | "Rakefile" | "Procfile" | "Justfile" | "justfile" | "Jenkinsfile"
            | "CODEOWNERS"
    )
}

/// Products and expressions that end like a file.
#[rustfmt::skip]
fn is_lookalike(path: &str) -> bool {
    let Some((stem, extension)) = path.split_once('.') else { return false };
    match extension {
        // In lower case these are usual names of files.
        "js" if matches!(stem, "auth" | "pdf" | "chart") => false,
        "js" => matches!(
            stem.to_ascii_lowercase().as_str(),
            "node" | "next" | "nuxt" | "vue" | "react" | "express" | "three" | "d3" | "chart" | "nest" | "alpine"
                | "ember" | "moment" | "day" | "p5" | "solid" | "highlight" | "xterm" | "pdf" | "auth"
        ),
        _ => matches!(
            stem,
            "console" | "process" | "this" | "self" | "res" | "req" | "response" | "request" | "logger" | "Math"
        ),
    }
}

#[rustfmt::skip]
fn is_extension(extension: &str) -> bool {
    matches!(
        extension,
        "rs" | "py" | "pyi" | "ipynb" | "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "mts" | "cts" | "vue" | "svelte"
            | "astro" | "go" | "mod" | "sum" | "java" | "kt" | "kts" | "scala" | "gradle" | "cs" | "csproj" | "sln"
            | "fs" | "rb" | "erb" | "rake" | "php" | "ex" | "exs" | "heex" | "erl" | "c" | "h" | "cc" | "cpp" | "hpp"
            | "m" | "swift" | "dart" | "zig" | "lua" | "pl" | "R" | "jl" | "hs" | "ml" | "clj" | "sol" | "sh" | "bash"
            | "zsh" | "fish" | "ps1" | "bat" | "sql" | "prisma" | "graphql" | "proto" | "html" | "htm" | "css" | "scss"
            | "sass" | "less" | "md" | "mdx" | "mdc" | "rst" | "adoc" | "tex" | "txt" | "json" | "jsonc" | "jsonl"
            | "yaml" | "yml" | "toml" | "ini" | "cfg" | "conf" | "xml" | "plist" | "properties" | "lock" | "tf"
            | "tfvars" | "nix" | "cmake" | "mk" | "csv" | "tsv" | "parquet" | "sqlite" | "db" | "log" | "bak" | "orig"
            | "tmp" | "patch" | "snap" | "svg" | "png" | "jpg" | "jpeg" | "gif" | "ico" | "pdf" | "docx" | "xlsx"
            | "zip" | "gz" | "pem" | "example" | "service"
    )
}
