//! Programming languages, as far as they decide which files a check reads.

use std::path::Path;

use serde::Deserialize;

/// A language, or a family whose tools read each other's files.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    C,
    Dart,
    DotNet,
    Elixir,
    Go,
    Haskell,
    /// TypeScript and the frameworks' component files too.
    JavaScript,
    Jvm,
    Lua,
    Php,
    PowerShell,
    Python,
    Ruby,
    Rust,
    Shell,
    Swift,
    Terraform,
    Zig,
}

impl Language {
    /// The language of a source file. `None` for data and settings, which any tool may read.
    pub fn of(path: &Path) -> Option<Self> {
        Some(match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "c" | "h" | "cc" | "cpp" | "cxx" | "hh" | "hpp" | "m" | "mm" => Self::C,
            "dart" => Self::Dart,
            "cs" | "fs" | "vb" => Self::DotNet,
            "ex" | "exs" | "erl" | "heex" => Self::Elixir,
            "go" => Self::Go,
            "hs" => Self::Haskell,
            "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "mts" | "cts" | "vue" | "svelte" | "astro" => {
                Self::JavaScript
            }
            "java" | "kt" | "kts" | "scala" | "groovy" | "clj" => Self::Jvm,
            "lua" => Self::Lua,
            "php" => Self::Php,
            "ps1" | "psm1" | "psd1" => Self::PowerShell,
            "py" | "pyi" => Self::Python,
            "rb" | "rake" => Self::Ruby,
            "rs" => Self::Rust,
            "sh" | "bash" | "zsh" | "bats" => Self::Shell,
            "swift" => Self::Swift,
            "tf" => Self::Terraform,
            "zig" => Self::Zig,
            _ => return None,
        })
    }
}
