//! A Gitleaks file as it is written. Its keys may be in any case, so they are lowered before they are matched.

use std::path::Path;

use serde::Deserialize;
use toml::{Table, Value};

use crate::base::encoding;
use crate::base::error::{Error, Result};
use crate::formats::file::read_small;

/// A Gitleaks configuration file, as written.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct GitleaksFile {
    pub extend: Extend,
    pub rules: Vec<Value>,
    #[serde(flatten)]
    pub rest: Table,
}

/// The `[extend]` table of a Gitleaks file.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Extend {
    pub path: String,
    #[serde(rename = "disabledrules")]
    pub disabled_rules: Vec<String>,
    #[serde(flatten)]
    pub rest: Table,
}

/// One `[[rules]]` table of a Gitleaks file.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct RuleEntry {
    pub id: String,
    pub description: String,
    pub regex: String,
    #[serde(rename = "secretgroup")]
    pub secret_group: usize,
    pub entropy: f64,
    pub keywords: Vec<String>,
    pub path: String,
    #[serde(rename = "skipreport")]
    pub skip_report: bool,
    #[serde(flatten)]
    pub rest: Table,
}

/// One allowlist table of a Gitleaks file.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct AllowlistEntry {
    pub condition: String,
    pub commits: Vec<String>,
    pub paths: Vec<String>,
    pub regexes: Vec<String>,
    #[serde(rename = "regextarget")]
    pub regex_target: String,
    pub stopwords: Vec<String>,
    #[serde(rename = "targetrules")]
    pub target_rules: Vec<String>,
    #[serde(flatten)]
    pub rest: Table,
}

impl GitleaksFile {
    pub fn read(path: &Path) -> Result<Self> {
        let bytes = read_small(path).map_err(|error| Error::io("read", path, &error))?;
        let text = encoding::decode(&bytes).replace("\r\n", "\n").replace('\r', "\n");
        let malformed = |why: &str| Error::new(format!("{} {why}", path.display()), "give a Gitleaks TOML file");
        let table = text.parse::<Table>().map_err(|error| {
            let before = text.bytes().take(error.span().map_or(0, |span| span.start));
            malformed(&format!("is not valid TOML at line {}", before.filter(|&byte| byte == b'\n').count() + 1))
        })?;
        with_lower_keys(table.into()).try_into().map_err(|_| malformed("has `rules` or `extend` of the wrong type"))
    }
}

impl RuleEntry {
    /// Takes from the extended file's rule of the same id whatever this one leaves out.
    pub fn inherit(&mut self, base: Self) {
        fn fill<T: Default + PartialEq>(field: &mut T, inherited: T) {
            if *field == T::default() {
                *field = inherited;
            }
        }
        fill(&mut self.description, base.description);
        fill(&mut self.regex, base.regex);
        fill(&mut self.secret_group, base.secret_group);
        fill(&mut self.entropy, base.entropy);
        fill(&mut self.path, base.path);
        self.keywords.extend(base.keywords);
    }
}

/// Takes the allowlists out of a file or a rule: the one `[allowlist]` of old, and today's `[[allowlists]]`.
pub fn take_allowlists(table: &mut Table) -> Vec<Value> {
    let values = ["allowlist", "allowlists"].into_iter().filter_map(|key| table.remove(key));
    values.flat_map(|value| if let Value::Array(items) = value { items } else { vec![value] }).collect()
}

fn with_lower_keys(value: Value) -> Value {
    match value {
        Value::Table(table) => {
            Value::Table(table.into_iter().map(|(key, item)| (key.to_lowercase(), with_lower_keys(item))).collect())
        }
        Value::Array(items) => Value::Array(items.into_iter().map(with_lower_keys).collect()),
        other => other,
    }
}
