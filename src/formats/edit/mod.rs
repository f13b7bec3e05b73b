//! Changing other programs' settings so that it can be undone, with their comments, order and line ends kept.

mod json;
mod toml;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::disk;
use crate::base::encoding;
use crate::base::error::{Error, Result};
use crate::base::fs::AtomicFile;
use crate::base::host::system;
use crate::base::observed::Unknown;
use crate::base::path::PathExt;

/// A change to a file of settings. Files whose names end in `.toml` are TOML. Any other is JSON, with comments allowed,
/// or lines.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SettingChange {
    Set {
        keys: Vec<String>,
        value: Value,
    },
    /// To a list, unless it is there.
    Append {
        keys: Vec<String>,
        value: Value,
    },
    /// At the top, where it goes before any rule that would overrule it.
    Line(String),
}

/// A change that was made, with all that undoing it needs. It holds nothing else of the file, which may hold secrets.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AppliedChange {
    pub file: PathBuf,
    pub change: SettingChange,
    /// How many of its keys were there before.
    pub depth: usize,
    /// The text of the value that it replaced, or of the empty object or list that it went into. Empty if the file held no value.
    pub before: Option<String>,
    /// The file was not there before our first change to it.
    pub created_file: bool,
}

impl SettingChange {
    pub fn set(keys: &[&str], value: impl Into<Value>) -> Self {
        Self::Set { keys: keys.iter().map(|&key| key.to_owned()).collect(), value: value.into() }
    }

    pub fn append(keys: &[&str], value: impl Into<Value>) -> Self {
        Self::Append { keys: keys.iter().map(|&key| key.to_owned()).collect(), value: value.into() }
    }

    pub fn describe(&self) -> String {
        match self {
            Self::Set { keys, value } => format!("set {} = {value}", keys.join(".")),
            Self::Append { keys, value } => format!("add to {}: {value}", keys.join(".")),
            Self::Line(line) => format!("add the line {line}"),
        }
    }
}

impl AppliedChange {
    /// For a change of which there is no record: whatever it leaves empty goes too.
    pub fn assumed(file: &Path, change: SettingChange) -> Self {
        Self { file: file.to_owned(), change, depth: 0, before: None, created_file: false }
    }

    /// Takes over what the `earlier` changes of another command know of the file as it first was. Whichever is undone
    /// last then leaves it so.
    pub fn after(mut self, earlier: &[Self]) -> Self {
        for first in earlier.iter().filter(|it| it.file == self.file && it.depth == 0) {
            self.created_file |= first.created_file;
            if self.depth == 0 && self.before.is_none() {
                self.before.clone_from(&first.before);
            }
        }
        self
    }
}

/// The settings in a file. A missing or empty one gives null.
pub fn read(path: &Path) -> Result<Value> {
    let Some(bytes) = bytes_of(path)? else { return Ok(Value::Null) };
    let text = encoding::decode(&bytes);
    if is_toml(path) { toml::read(&text) } else { json::read(&text) }.map_err(|fault| fault.error(path, &text))
}

/// The value that a change found in its place: the fields of these names in [`AppliedChange`].
struct PreviousValue {
    depth: usize,
    before: Option<String>,
}

/// The reason why a file cannot be edited.
enum EditError {
    /// At this byte.
    Syntax(usize),
    /// This key holds another kind of value than the change needs.
    Shape(String),
}

impl EditError {
    fn error(&self, path: &Path, text: &str) -> Error {
        let cause = match self {
            Self::Syntax(at) => {
                let line = text.bytes().take(*at).filter(|&byte| byte == b'\n').count() + 1;
                format!("{} does not parse at line {line}", path.display())
            }
            Self::Shape(key) => format!("in {}, `{key}` holds an unexpected kind of value", path.display()),
        };
        Error::new(cause, "it was left alone; repair it and try again")
    }
}

/// One file, edited in memory until it is saved.
pub struct SettingsDraft {
    path: PathBuf,
    original: Option<String>,
    /// Without a byte order mark. `None` if the file is to go.
    text: Option<String>,
}

impl SettingsDraft {
    pub fn open(path: &Path) -> Result<Self> {
        let not_text =
            |_| Error::new(format!("{} is not UTF-8", path.display()), "it was left alone; save it as UTF-8");
        let original = bytes_of(path)?.map(String::from_utf8).transpose().map_err(not_text)?;
        let text = original.as_ref().map(|text| encoding::strip_bom(text).to_owned());
        Ok(Self { path: path.to_owned(), original, text })
    }

    /// `None` if there is no file.
    pub fn text(&self) -> Option<&str> {
        self.text.as_deref()
    }

    /// For a file that is wholly ours. `None` removes it.
    pub fn set_text(&mut self, text: Option<String>) {
        self.text = text;
    }

    /// `None` if it is so already.
    pub fn apply(&mut self, change: &SettingChange) -> Result<Option<AppliedChange>> {
        let (created_file, old) = (self.text.is_none(), self.text.clone().unwrap_or_default());
        let mut text = old.clone();
        let outcome = match change {
            SettingChange::Line(line) if text.lines().any(|it| it == line) => Ok(None),
            SettingChange::Line(line) => {
                text.insert_str(0, &format!("{line}{}", line_end(&old)));
                Ok(Some(PreviousValue { depth: 0, before: None }))
            }
            _ if is_toml(&self.path) => toml::apply(&mut text, change),
            _ => json::apply(&mut text, change),
        };
        let earlier = outcome.map_err(|fault| fault.error(&self.path, &old))?;
        let Some(PreviousValue { depth, before }) = earlier else { return Ok(None) };
        self.text = Some(text);
        Ok(Some(AppliedChange { file: self.path.clone(), change: change.clone(), depth, before, created_file }))
    }

    /// Undo the changes to a file in reverse order. What the user has changed since is left.
    pub fn undo(&mut self, applied: &AppliedChange) -> Result<()> {
        let Some(old) = self.text.clone() else { return Ok(()) };
        let mut text = old.clone();
        let outcome = match &applied.change {
            SettingChange::Line(line) => {
                text = old.split_inclusive('\n').filter(|it| it.trim_end_matches(['\r', '\n']) != line).collect();
                Ok(())
            }
            _ if is_toml(&self.path) => toml::undo(&mut text, applied),
            _ => json::undo(&mut text, applied),
        };
        outcome.map_err(|fault| fault.error(&self.path, &old))?;
        let is_void = matches!(text.split_whitespace().collect::<String>().as_str(), "" | "{}");
        self.text = (!applied.created_file || !is_void).then_some(text);
        Ok(())
    }

    /// Replaces the file in one step, through any link to it, and keeps its mode and owner.
    pub fn save(self) -> Result<()> {
        let mark = self.original.as_ref().filter(|text| text.starts_with('\u{feff}')).map_or("", |_| "\u{feff}");
        let text = self.text.map(|text| format!("{mark}{text}"));
        if text == self.original {
            return Ok(());
        }
        if bytes_of(&self.path)?.as_deref() != self.original.as_ref().map(String::as_bytes) {
            return Err(Error::new(format!("{} has just changed", self.path.display()), "try again"));
        }
        let written = text.map_or_else(|| std::fs::remove_file(&self.path), |text| replace(&self.path, &text));
        written.map_err(|error| Error::io("write", &self.path, &error))
    }
}

fn replace(path: &Path, text: &str) -> io::Result<()> {
    let path = if path.is_symlink() { path.real()? } else { path.to_owned() };
    let folder = path.parent().unwrap_or(&path);
    std::fs::create_dir_all(folder)?;
    let draft = AtomicFile::create(&path)?;
    draft.file().write_all(text.as_bytes())?;
    if let Ok(old) = path.metadata() {
        let _ = system::copy_owner(&old, draft.file());
        system::copy_permissions(&path, draft.temporary_path())?;
    }
    draft.commit()
}

fn bytes_of(path: &Path) -> Result<Option<Vec<u8>>> {
    disk::read(path).map_err(|Unknown(cause)| Error::new(cause, "check its permissions"))
}

fn is_toml(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "toml")
}

fn line_end(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}

#[cfg(test)]
mod tests;
