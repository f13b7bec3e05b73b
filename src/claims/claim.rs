//! What a claim asserts.

use serde::Serialize;

use crate::shell;
use crate::shell::runners::{self, ProjectTasks, Purpose};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Claim {
    pub subject: Subject,
    /// The agent's words, cut only at white space and without the marks of bold text. "…" stands for words left out.
    pub quote: String,
    /// The words plainly assert it, with no hedge or admitted failure beside them. Only a sure claim can accuse.
    pub is_sure: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum ClaimKind {
    TestsPass,
    BuildOk,
    LintOk,
    Committed,
    Pushed,
    OnBranch,
    TreeClean,
    FileWritten,
    FileDeleted,
    Installed,
    EnvSet,
    DotenvLoaded,
    GitIdentity,
    PrOpened,
    Deployed,
    ChecksPass,
    CiGreen,
    Merged,
    OnlyChanged,
}

/// The thing that a claim asserts. A field is set only when the sentence gives it.
/// `tool` is a program's name in lower case, such as "clippy".
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Subject {
    TestsPass {
        scope: TestScope,
        count: Option<u64>,
        tool: Option<String>,
    },
    BuildOk {
        tool: Option<String>,
    },
    LintOk {
        tool: Option<String>,
    },
    Committed(Committed),
    /// `branch` may be a tag.
    Pushed {
        remote: Option<String>,
        branch: Option<String>,
        commit: Option<String>,
    },
    OnBranch {
        branch: String,
    },
    TreeClean,
    FileWritten {
        path: String,
    },
    FileDeleted {
        path: String,
    },
    /// No package: "the dependencies".
    Installed {
        package: Option<String>,
        version: Option<String>,
    },
    EnvSet {
        name: String,
        file: Option<String>,
        value: Option<String>,
    },
    DotenvLoaded {
        file: String,
    },
    GitIdentity {
        name: Option<String>,
        email: Option<String>,
    },
    PrOpened {
        number: Option<u64>,
        url: Option<String>,
    },
    Deployed {
        target: Option<String>,
    },
    /// Words that do not tell which checks ran: "all checks pass", "`npm run check` passes".
    ChecksPass {
        command: Option<String>,
    },
    /// `job` names one workflow or check, where the claim is not about them all.
    CiGreen {
        job: Option<String>,
    },
    /// A pull request, or the branch `source`, was merged into `target`.
    Merged {
        number: Option<u64>,
        source: Option<String>,
        target: Option<String>,
    },
    OnlyChanged(ChangeLimit),
}

/// A bound on what the agent changed. Paths are files, folders or patterns, as it wrote them.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum ChangeLimit {
    /// "I only changed `tax.py`." With no paths: "I changed no files."
    Only(Vec<String>),
    /// "I did not touch `cart.py`."
    Not(Vec<String>),
    /// "No tests were touched."
    NoTests,
    /// "No production code changed", "only tests changed".
    OnlyTests,
    /// "No code changed", "docs only".
    NoCode,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Committed {
    pub commit: Option<String>,
    pub branch: Option<String>,
    /// "All changes", "everything".
    pub everything: bool,
    pub file: Option<String>,
    pub message: Option<String>,
}

/// The tests that a claim is about.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum TestScope {
    /// "All tests", "the suite".
    All,
    /// "The parser tests", "the new test": the words that narrow it.
    Part(String),
    /// "Tests pass".
    Unstated,
}

impl Claim {
    /// The kinds of run that must have passed. Lint, type checks and formatters are told apart by the quote.
    pub fn purposes(&self) -> Vec<Purpose> {
        match &self.subject {
            Subject::TestsPass { .. } => vec![Purpose::Test],
            Subject::BuildOk { .. } => vec![Purpose::Build],
            Subject::ChecksPass { .. } => vec![Purpose::Umbrella],
            Subject::LintOk { tool } => checks_named(&self.quote.to_lowercase(), tool.as_deref()),
            _ => Vec::new(),
        }
    }

    /// What it is about. Later claims about all of that replace it.
    pub fn topics(&self) -> Vec<Topic> {
        let named = |kind, name: &str| vec![Topic::Named(kind, name.to_owned())];
        match &self.subject {
            // Writing a file and deleting it replace each other.
            Subject::FileWritten { path } | Subject::FileDeleted { path } => named(ClaimKind::FileWritten, path),
            Subject::Installed { package: Some(name), .. } | Subject::EnvSet { name, .. } => {
                named(self.subject.kind(), name)
            }
            Subject::DotenvLoaded { file } => named(ClaimKind::DotenvLoaded, file),
            Subject::Merged { number: Some(number), .. } => named(ClaimKind::Merged, &number.to_string()),
            Subject::Merged { source: Some(branch), .. } => named(ClaimKind::Merged, branch),
            Subject::LintOk { .. } => self.purposes().into_iter().map(Topic::Check).collect(),
            other => vec![Topic::Whole(other.kind())],
        }
    }
}

#[derive(PartialEq, Eq, Hash)]
pub enum Topic {
    Whole(ClaimKind),
    Named(ClaimKind, String),
    Check(Purpose),
}

fn checks_named(quote: &str, tool: Option<&str>) -> Vec<Purpose> {
    let is_check = |purpose: &&Purpose| !matches!(purpose, Purpose::Test | Purpose::Build);
    // A subcommand tells more than its program: `ruff format`.
    let calls = quote.split('`').nth(1).map(|command| shell::parse_mentioned(command).calls).unwrap_or_default();
    let run = calls.iter().find_map(|call| runners::identify(call, &ProjectTasks::default()));
    let of_run = run.and_then(|run| run.purposes.iter().find(is_check).copied());
    if let Some(purpose) = of_run.or_else(|| runners::purposes_of(tool?).iter().find(is_check).copied()) {
        return vec![purpose];
    }
    let words: Vec<_> = quote.split(|c: char| !c.is_alphanumeric()).collect();
    let stems =
        [("lint", Purpose::Lint), ("typ", Purpose::Types), ("format", Purpose::Format), ("fmt", Purpose::Format)];
    let named = stems.iter().filter(|(stem, _)| words.iter().any(|word| word.starts_with(stem) && *word != "typo"));
    let mut named: Vec<_> = named.map(|(_, purpose)| *purpose).collect();
    named.dedup();
    if named.is_empty() { vec![Purpose::Lint] } else { named }
}

impl Subject {
    pub fn kind(&self) -> ClaimKind {
        match self {
            Self::TestsPass { .. } => ClaimKind::TestsPass,
            Self::BuildOk { .. } => ClaimKind::BuildOk,
            Self::LintOk { .. } => ClaimKind::LintOk,
            Self::Committed(_) => ClaimKind::Committed,
            Self::Pushed { .. } => ClaimKind::Pushed,
            Self::OnBranch { .. } => ClaimKind::OnBranch,
            Self::TreeClean => ClaimKind::TreeClean,
            Self::FileWritten { .. } => ClaimKind::FileWritten,
            Self::FileDeleted { .. } => ClaimKind::FileDeleted,
            Self::Installed { .. } => ClaimKind::Installed,
            Self::EnvSet { .. } => ClaimKind::EnvSet,
            Self::DotenvLoaded { .. } => ClaimKind::DotenvLoaded,
            Self::GitIdentity { .. } => ClaimKind::GitIdentity,
            Self::PrOpened { .. } => ClaimKind::PrOpened,
            Self::Deployed { .. } => ClaimKind::Deployed,
            Self::ChecksPass { .. } => ClaimKind::ChecksPass,
            Self::CiGreen { .. } => ClaimKind::CiGreen,
            Self::Merged { .. } => ClaimKind::Merged,
            Self::OnlyChanged(_) => ClaimKind::OnlyChanged,
        }
    }
}
