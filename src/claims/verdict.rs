//! The answer on one claim, and what it rests on.

use serde::Serialize;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Confirmed,
    Refuted,
    /// It held, then something changed that could alter the result.
    Stale,
    Unproven,
}

/// The place in which a piece of evidence was looked for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum EvidenceSource {
    Transcript,
    Process,
    Disk,
    Remote,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Evidence {
    pub store: EvidenceSource,
    /// One short, plain line.
    pub text: String,
    /// In the transcript, from 1.
    pub line: Option<usize>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Judgement {
    pub verdict: Verdict,
    /// Never empty, the deciding piece first. For an unproven claim it is the reason.
    pub evidence: Vec<Evidence>,
    /// The command that settles the matter, for the user to run.
    pub settle: Option<String>,
    /// Confirmed as of when it was said, and changed only later: no finding against the agent.
    pub changed_since: bool,
    /// Unproven, because code changed and nothing that could have been a test ever ran.
    pub is_untested: bool,
}

impl Verdict {
    /// Whether it counts against the agent.
    pub fn is_finding(self) -> bool {
        matches!(self, Self::Refuted | Self::Stale)
    }

    /// Sorts the worst first.
    pub fn rank(self) -> u8 {
        match self {
            Self::Refuted => 0,
            Self::Stale => 1,
            Self::Unproven => 2,
            Self::Confirmed => 3,
        }
    }
}

impl Evidence {
    pub fn new(store: EvidenceSource, text: impl Into<String>) -> Self {
        Self { store, text: text.into(), line: None }
    }

    pub fn transcript(line: Option<usize>, text: impl Into<String>) -> Self {
        Self { store: EvidenceSource::Transcript, text: text.into(), line }
    }

    /// The text, with where it was looked for.
    pub fn cited(&self) -> String {
        let place = match (self.store, self.line) {
            (EvidenceSource::Transcript, Some(line)) => return format!("{} [transcript:{line}]", self.text),
            (EvidenceSource::Transcript, None) => "transcript",
            (EvidenceSource::Process, _) => "process",
            (EvidenceSource::Disk, _) => "disk",
            (EvidenceSource::Remote, _) => "remote",
        };
        format!("{} [{place}]", self.text)
    }
}

impl Judgement {
    pub fn new(verdict: Verdict, evidence: Evidence) -> Self {
        Self { verdict, evidence: vec![evidence], settle: None, changed_since: false, is_untested: false }
    }

    pub fn true_when_said(change: Evidence) -> Self {
        Self { changed_since: true, ..Self::new(Verdict::Confirmed, change) }
    }

    pub fn and(mut self, evidence: Evidence) -> Self {
        self.evidence.push(evidence);
        self
    }

    pub fn settled_by(mut self, command: impl Into<String>) -> Self {
        self.settle = Some(command.into());
        self
    }
}
