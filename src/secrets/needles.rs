//! Values that are known to be secret before the search: those in projects' `.env` files, and in files that the user names.

use std::collections::{BTreeSet, HashMap};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use crate::base::error::{Error, Result};
use crate::base::text;
use crate::detect::{self, Detector, Finding, Secret};
use crate::formats::dotenv::{self, EnvEntry};
use crate::formats::file::read_small;
use crate::git;
use crate::secrets::scan::{FoundSecret, Gap};

/// `.env.example` and its like hold placeholders.
const TEMPLATE_WORDS: &[&str] =
    &["example", "examples", "sample", "template", "tmpl", "tpl", "dist", "defaults", "schema", "vault"];

/// The secret values that are known before a search, such as those in `.env` files.
#[derive(Clone, Default)]
pub struct Needles {
    /// One for each distinct value.
    pub findings: Vec<Finding>,
    settings: HashMap<Secret, Vec<EnvSetting>>,
    pub env_files: Vec<PathBuf>,
    pub unreadable: Vec<Gap>,
    /// What the user named and cannot be searched for.
    pub notes: Vec<String>,
}

/// A variable in a `.env` file.
#[derive(Debug, Clone)]
pub struct EnvSetting {
    pub path: PathBuf,
    pub name: String,
    pub line: usize,
}

impl Needles {
    /// Adds the `.env` files of these folders, and of those above them in the same repository.
    pub fn add_projects<'a>(&mut self, folders: impl IntoIterator<Item = &'a Path>) {
        let folders: BTreeSet<_> = folders.into_iter().flat_map(up_to_repository).collect();
        for path in folders.into_iter().flat_map(env_files_in) {
            match read_small(&path) {
                Ok(bytes) => self.add_env_file(path, &bytes),
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                Err(error) => self.unreadable.push(Gap { path, reason: error.to_string() }),
            }
        }
    }

    /// Adds a file of `NAME=value` lines, of bare values one a line, or with a private key.
    pub fn add_known(&mut self, path: &Path) -> Result<()> {
        let bytes = read_small(path).map_err(|error| Error::io("read", path, &error))?;
        let text = dotenv::with_line_feeds(&bytes);
        let mut found = Detector::built_in().scan(text.as_bytes());
        let (mut left_out, entries) = (Vec::new(), dotenv::parse(&bytes));
        // Whatever lies between a value's first line and its last is no value of its own.
        let line_at = |offset| text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1;
        let mut taken: Vec<_> = found.iter().map(|it| line_at(it.span().start)..=line_at(it.span().end)).collect();
        for entry in entries.iter().filter(|entry| !is_padded_base64(entry)) {
            let secrets = detect::secrets_of_variable(&entry.name, &entry.value);
            if secrets.is_empty() && !taken.iter().any(|lines| lines.contains(&entry.line)) {
                left_out.push(entry.line);
            }
            found.extend(secrets);
            taken.push(entry.line..=entry.line + entry.value.matches('\n').count());
        }
        for (number, line) in (1..).zip(text.lines().map(str::trim)) {
            let is_value = !line.is_empty() && !line.starts_with("# ") && !line.starts_with("-----");
            if is_value && !taken.iter().any(|lines| lines.contains(&number)) {
                let secrets = detect::secrets_of_declared(line);
                left_out.extend(secrets.is_empty().then_some(number));
                found.extend(secrets);
            }
        }
        if taken.is_empty() && found.is_empty() && left_out.is_empty() {
            self.notes.push(format!("{} holds no values to search for", path.display()));
        }
        self.note_left_out(path, left_out);
        found.into_iter().for_each(|finding| _ = self.add(finding));
        if is_env_file(path) && !self.env_files.iter().any(|known| known == path) {
            self.add_env_file(path.to_owned(), &bytes);
        }
        Ok(())
    }

    /// Has `redactor` mask the values in the `.env` files around `folder`, and the passwords of its remotes, wherever
    /// they turn up.
    pub fn teach(folder: &Path, redactor: &mut detect::Redactor) {
        redactor.learn(&git::own_config(folder).unwrap_or_default());
        let mut needles = Self::default();
        needles.add_projects([folder]);
        needles.findings.iter().for_each(|needle| redactor.learn_secret(needle.rule, &needle.secret));
    }

    /// These, and the values that an earlier search found.
    pub fn with_found<'a>(&self, found: impl IntoIterator<Item = &'a FoundSecret>) -> Self {
        let mut needles = self.clone();
        found.into_iter().for_each(|found| _ = needles.add(found.finding()));
        needles
    }

    /// Where a value is still in use.
    pub fn settings_of(&self, secret: &Secret) -> &[EnvSetting] {
        self.settings.get(secret).map_or(&[], Vec::as_slice)
    }

    fn add_env_file(&mut self, path: PathBuf, bytes: &[u8]) {
        for EnvEntry { name, value, line } in dotenv::parse(bytes) {
            for finding in detect::secrets_of_variable(&name, &value) {
                self.add(finding).push(EnvSetting { path: path.clone(), name: name.clone(), line });
            }
        }
        self.env_files.push(path);
    }

    fn add(&mut self, finding: Finding) -> &mut Vec<EnvSetting> {
        self.settings.entry(finding.secret.clone()).or_insert_with(|| {
            self.findings.push(finding);
            Vec::new()
        })
    }

    fn note_left_out(&mut self, path: &Path, mut lines: Vec<usize>) {
        if !lines.is_empty() {
            lines.sort_unstable();
            let noun = if lines.len() == 1 { "line" } else { "lines" };
            let lines = lines.iter().map(usize::to_string).collect::<Vec<_>>().join(", ");
            let why = "too short or too ordinary to search for";
            self.notes.push(format!("{}: {why}: {noun} {}", path.display(), text::excerpt(&lines, 60)));
        }
    }
}

/// `c2VjcmV0IQ==` only looks like an assignment.
fn is_padded_base64(entry: &EnvEntry) -> bool {
    matches!(entry.value.as_str(), "" | "=") && entry.name.contains(char::is_lowercase)
}

fn up_to_repository(folder: &Path) -> impl Iterator<Item = &Path> {
    let levels = folder.ancestors().position(|above| above.join(".git").exists());
    folder.ancestors().take(levels.unwrap_or(0) + 1)
}

fn env_files_in(folder: &Path) -> BTreeSet<PathBuf> {
    let paths = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    // A virtual environment may be called `.env`, and password managers put a pipe there.
    paths.filter(|path| is_env_file(path) && path.is_file()).collect()
}

/// Whether its name is that of a `.env` file, other than a template.
pub fn is_env_file(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    dotenv::is_name(&name) && !name.split(['.', '-', '_']).any(|word| TEMPLATE_WORDS.contains(&word))
}
