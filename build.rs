//! Turns the secret rules, the table of runners and the words of claims into Rust, so that start-up parses nothing.
#![expect(clippy::disallowed_methods, reason = "Cargo talks to a build script through its environment")]

#[path = "src/detect/contexts/generate.rs"]
mod contexts;
#[path = "src/review/edits/patterns/generate.rs"]
mod patterns;
#[path = "src/shell/runners/table/generate.rs"]
mod runners;
#[path = "src/claims/extract/words/generate.rs"]
mod words;

use std::error::Error;
use std::fs;
use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;

const RULES: &str = "src/detect/rules";
const RUNNERS: &str = "src/shell/runners/table";
const WORDS: &str = "src/claims/extract/words";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    rule: Vec<Rule>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Rule {
    id: String,
    title: String,
    #[expect(dead_code, reason = "for those who read and check the rules")]
    source: Option<String>,
    revoke: Option<String>,
    urgency: String,
    #[serde(default)]
    prefixes: Vec<String>,
    #[serde(default)]
    keywords: Vec<String>,
    #[serde(default)]
    names: Vec<String>,
    pattern: Option<String>,
    unless: Option<String>,
    checksum: Option<String>,
    #[serde(default)]
    shapeless: bool,
    matches: Vec<String>,
    ignores: Vec<String>,
}

impl Rule {
    fn static_name(&self) -> String {
        self.id.to_uppercase().replace('-', "_")
    }

    fn definition(&self) -> String {
        let Self { id, title, revoke, prefixes, keywords, names, shapeless, .. } = self;
        let anchor = if prefixes.is_empty() { "" } else { "^" };
        let compiled = |source: &String| format!("LazyPattern::new({source:?})");
        let pattern = optional(self.pattern.as_ref().map(|source| compiled(&format!("{anchor}(?:{source})"))));
        let unless = optional(self.unless.as_ref().map(compiled));
        let checksum = optional(self.checksum.as_ref().map(|name| variant("Checksum", name)));
        let (name, urgency) = (self.static_name(), variant("Urgency", &self.urgency));
        format!(
            "pub static {name}: Rule = Rule {{ id: {id:?}, title: {title:?}, revoke: {revoke:?}, urgency: {urgency}, \
             prefixes: &{prefixes:?}, keywords: &{keywords:?}, names: &{names:?}, pattern: {pattern}, \
             unless: {unless}, checksum: {checksum}, shapeless: {shapeless} }};\n"
        )
    }

    fn examples(&self) -> String {
        format!("(&{}, &{:?}, &{:?}),", self.static_name(), self.matches, self.ignores)
    }
}

fn optional(expression: Option<String>) -> String {
    expression.map_or_else(|| "None".to_owned(), |expression| format!("Some({expression})"))
}

/// `crc32-hex` names the variant `Crc32Hex`.
fn variant(enumeration: &str, name: &str) -> String {
    let words = name.split('-').filter_map(|word| word.split_at_checked(1));
    words.fold(format!("{enumeration}::"), |path, (initial, rest)| path + &initial.to_uppercase() + rest)
}

/// The TOML files of a folder, in the order of their names.
fn read_folder<T: DeserializeOwned>(folder: &str) -> Result<Vec<T>, Box<dyn Error>> {
    println!("cargo::rerun-if-changed={folder}");
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "toml"));
    paths.sort();
    let mut files = Vec::new();
    for path in paths {
        files
            .push(toml::from_str(&fs::read_to_string(&path)?).map_err(|error| format!("{}: {error}", path.display()))?);
    }
    Ok(files)
}

/// Windows would give the main thread 1 MiB, which a deeply nested command overflows. Other systems give 8.
fn widen_stack_on_windows() -> Result<(), Box<dyn Error>> {
    if std::env::var("CARGO_CFG_TARGET_OS")? == "windows" {
        let option = if std::env::var("CARGO_CFG_TARGET_ENV")? == "msvc" { "/STACK:" } else { "-Wl,--stack," };
        println!("cargo::rustc-link-arg-bins={option}{}", 8 << 20);
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    widen_stack_on_windows()?;
    let out = std::env::var("OUT_DIR")?;
    fs::write(Path::new(&out).join("contexts.rs"), contexts::code(&read_folder(contexts::FOLDER)?)?)?;
    fs::write(Path::new(&out).join("review_patterns.rs"), patterns::code(&read_folder(patterns::FOLDER)?))?;
    fs::write(Path::new(&out).join("runners.rs"), runners::code(&read_folder(RUNNERS)?))?;
    fs::write(Path::new(&out).join("words.rs"), words::code(&read_folder(WORDS)?)?)?;

    let rules: Vec<_> = read_folder::<File>(RULES)?.into_iter().flat_map(|file| file.rule).collect();
    let definitions: String = rules.iter().map(Rule::definition).collect();
    let table: String = rules.iter().map(|rule| format!("&{},", rule.static_name())).collect();
    let examples: String = rules.iter().map(Rule::examples).collect();
    let code = format!(
        "{definitions}pub static BUILT_IN: &[&Rule] = &[{table}];\n\
         #[cfg(test)]\npub static EXAMPLES: &[(&Rule, &[&str], &[&str])] = &[{examples}];\n"
    );
    Ok(fs::write(Path::new(&out).join("rules.rs"), code)?)
}
