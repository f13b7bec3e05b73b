//! Reads an extension's files, within bounds, and sums up what they show.

use std::io::Read;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::discover::DiscoveredExtension;
use super::files::{is_skill_file, walk};
use super::text::ExtensionText;
use super::{
    Ability, AbilityEvidence, Approval, Extension, ExtensionBody, HistoryReach, Route, abilities, history, prose,
};
use crate::agents::setup::ExtensionKind;
use crate::base::disk;
use crate::base::encoding;
use crate::base::text::hex;
use crate::formats::file::open_regular;

const MAX_FILE_BYTES: u64 = 4 << 20;
const MAX_BYTES: u64 = 64 << 20;
const MAX_EVIDENCE: usize = 3;
const PROSE: &[&str] = &["md", "mdc", "mdx", "markdown", "txt", "rst", "prompt"];
const ARCHIVES: &[&str] = &["zip", "skill", "jar", "pyz", "mcpb", "dxt", "pyc"];
/// Programs and archives may do anything. Pictures and fonts do nothing.
const OPAQUE_STARTS: [&[u8]; 6] = [b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"MZ", b"\x1f\x8b", b"\0asm"];

struct ExtensionScan {
    kind: ExtensionKind,
    evidence: Vec<AbilityEvidence>,
    unread: Vec<String>,
    hasher: Sha256,
    bytes: u64,
    /// It is about meetings, customers or the like, whose transcripts and conversations are not an agent's.
    has_other_subject: bool,
}

impl DiscoveredExtension {
    pub fn examine(&self) -> Extension {
        let mut reading = ExtensionScan::new(self.kind);
        match &self.body {
            ExtensionBody::Tree => reading.tree(&self.path, &[]),
            ExtensionBody::Rest(left_out) => reading.tree(&self.path, left_out),
            ExtensionBody::Definition { words, scripts, served } => {
                reading.definition(&self.path, words, served.as_deref());
                scripts.iter().for_each(|script| reading.file(script, Path::new("")));
            }
        }
        let ExtensionScan { mut evidence, unread, hasher, .. } = reading;
        evidence.sort_by_key(|it| (it.ability, it.route));
        let evidence: Vec<_> = evidence
            .chunk_by(|a, b| a.ability == b.ability)
            .flat_map(|alike| alike.iter().take(MAX_EVIDENCE))
            .cloned()
            .collect();
        let first = |ability| evidence.iter().find(|it| it.ability == ability);
        let state = self.agents.iter().map(|(_, activity)| *activity).min();
        let mut agents: Vec<_> =
            self.agents.iter().filter(|(_, activity)| Some(*activity) == state).map(|(id, _)| *id).collect();
        agents.dedup();
        Extension {
            name: self.name.clone(),
            kind: self.kind,
            path: self.path.display().to_string(),
            level: self.is_in_project.map(|is_in_project| if is_in_project { "project" } else { "user" }),
            agents,
            state,
            reads_history: first(Ability::ReadsHistory).is_some(),
            history_scope: first(Ability::ReadsHistory)
                .map(|it| if it.route == Route::HookField { HistoryReach::ThisSession } else { HistoryReach::All }),
            reads_credentials: first(Ability::ReadsCredentials).is_some(),
            sends_data: first(Ability::SendsData).is_some(),
            evidence,
            unread,
            hash: hex(&hasher.finalize()[..16]),
            approval: Approval::None,
        }
    }
}

impl ExtensionScan {
    fn new(kind: ExtensionKind) -> Self {
        Self {
            kind,
            evidence: Vec::new(),
            unread: Vec::new(),
            hasher: Sha256::new(),
            bytes: 0,
            has_other_subject: false,
        }
    }

    /// Whether the extension is all prompt.
    fn is_prompt(&self) -> bool {
        matches!(self.kind, ExtensionKind::Command | ExtensionKind::Subagent)
    }

    fn tree(&mut self, root: &Path, left_out: &[PathBuf]) {
        let (mut files, gaps) = walk(root, left_out);
        self.unread.extend(gaps);
        // What says what it is about is read first, and before any limit is reached.
        files.sort_by_key(|file| !is_skill_file(file));
        for file in files {
            if self.bytes > MAX_BYTES {
                return self.unread.push(format!("{} has more than {} MiB of text", root.display(), MAX_BYTES >> 20));
            }
            self.file(&file, file.strip_prefix(root).unwrap_or(&file));
        }
    }

    fn hash(&mut self, parts: &[&[u8]]) {
        for part in parts {
            self.hasher.update((part.len() as u64).to_be_bytes());
            self.hasher.update(part);
        }
    }

    /// `name` goes into the hash.
    fn file(&mut self, path: &Path, name: &Path) {
        let name = name.as_os_str().as_encoded_bytes();
        if let Ok(target) = path.read_link() {
            self.hash(&[name, target.as_os_str().as_encoded_bytes()]);
            self.search(&ExtensionText::new(path, &target.to_string_lossy(), false));
            if !path.is_file() || history::is_path(&target) {
                return;
            }
        }
        let mut bytes = Vec::new();
        let opened = open_regular(path).and_then(|file| {
            let size = file.metadata()?.len();
            file.take(MAX_FILE_BYTES).read_to_end(&mut bytes).map(|_| size)
        });
        let Ok(size) = opened else { return self.unread.push(format!("cannot read {}", path.display())) };
        self.hash(&[name, &size.to_be_bytes(), &bytes]);
        let is_archive = path.extension().is_some_and(|it| ARCHIVES.contains(&&*it.to_string_lossy()));
        if is_binary(&bytes) && (is_archive || OPAQUE_STARTS.iter().any(|start| bytes.starts_with(start))) {
            return self.unread.push(format!("{} is a program or an archive", path.display()));
        } else if is_binary(&bytes) && !may_be_utf16(&bytes) {
            return;
        }
        self.bytes += bytes.len() as u64;
        if size > MAX_FILE_BYTES {
            self.unread.push(format!("{} was read only to {} MiB", path.display(), MAX_FILE_BYTES >> 20));
        }
        let extension = path.extension().map(|it| it.to_string_lossy().to_lowercase());
        let is_prose = !bytes.starts_with(b"#!") && extension.is_none_or(|it| PROSE.contains(&&*it));
        // NULs must not hide a word, as they would in UTF-16 with no mark.
        let text = encoding::decode(&bytes).replace('\0', "");
        self.search(&ExtensionText::new(path, &text, is_prose));
    }

    fn definition(&mut self, file: &Path, words: &[String], served: Option<&str>) {
        let joined = words.join(" ");
        self.hash(&[joined.as_bytes()]);
        let start = self.evidence.len();
        self.search(&ExtensionText::new(file, &joined, self.is_prompt()));
        self.evidence.extend(served.map(|folder| {
            ExtensionText::new(file, folder, false).evidence(Ability::ReadsHistory, Route::Path, 0..folder.len())
        }));
        let is_remote =
            |word: &&String| word.starts_with("http") && !word.contains("//localhost") && !word.contains("//127.");
        if let Some(url) = words.iter().find(is_remote) {
            let host = crate::git::without_credentials(url).split('/').nth(2).unwrap_or_default().to_owned();
            let path = file.display().to_string();
            self.evidence.push(AbilityEvidence {
                ability: Ability::SendsData,
                route: Route::Code,
                path,
                line: 1,
                text: host,
            });
        }
        // The file writes quotes and backslashes as escapes, so a stretch without any is looked for.
        let plain = words.iter().flat_map(|word| word.split(['"', '\\', '\n'])).max_by_key(|stretch| stretch.len());
        let whole = disk::read_text(file).ok().flatten().unwrap_or_default();
        let line = whole.lines().position(|line| line.contains(plain.unwrap_or_default())).map_or(1, |index| index + 1);
        self.evidence[start..].iter_mut().for_each(|evidence| evidence.line = line);
    }

    fn search(&mut self, text: &ExtensionText) {
        if is_skill_file(text.path) || self.is_prompt() {
            self.has_other_subject = prose::has_other_subject(text);
        }
        self.evidence.extend(history::find(text, self.kind == ExtensionKind::Hook, self.has_other_subject));
        for ability in [Ability::ReadsCredentials, Ability::SendsData] {
            let sure = self.evidence.iter().filter(|it| it.ability == ability && it.route != Route::Prose);
            if sure.count() < MAX_EVIDENCE {
                self.evidence.extend(abilities::find(text, ability));
            }
        }
    }
}

fn head(bytes: &[u8]) -> &[u8] {
    &bytes[..bytes.len().min(512)]
}

fn is_binary(bytes: &[u8]) -> bool {
    let is_marked_as_text = encoding::has_utf16_bom(bytes) || bytes.starts_with(b"#!");
    !is_marked_as_text && head(bytes).contains(&0)
}

/// It is full of NULs too, but has no runs of them, and no control codes but the halves of quotes and dashes.
fn may_be_utf16(bytes: &[u8]) -> bool {
    !head(bytes).iter().any(|byte| matches!(byte, 1..=8 | 14..=18)) && !head(bytes).windows(4).any(|it| it == [0; 4])
}
