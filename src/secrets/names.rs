//! What the JSON calls origins, files and urgencies.

use crate::agents::{Call, Holds, Source};
use crate::base::text;
use crate::detect::Urgency;
use crate::secrets::origin::Origin;

const LONGEST_COMMAND: usize = 80;

/// Each source, its name in JSON, and its words in the split by origin.
pub const SOURCES: [(Source, &str, &str); 5] = [
    (Source::ToolOutput, "tool_output", "came in a tool's output"),
    (Source::Agent, "agent", "written by the agent"),
    (Source::User, "user", "typed or pasted by you"),
    (Source::Environment, "environment", "saved by the client, unasked"),
    (Source::Unknown, "unknown", "of unknown origin"),
];

pub fn source(source: Source) -> &'static str {
    SOURCES.iter().find(|(listed, ..)| *listed == source).map_or("unknown", |(_, name, _)| name)
}

pub fn urgency(urgency: Urgency) -> &'static str {
    match urgency {
        Urgency::Critical => "critical",
        Urgency::High => "high",
        Urgency::Medium => "medium",
    }
}

pub fn file_kind(holds: Holds) -> &'static str {
    match holds {
        Holds::Transcript => "transcript",
        Holds::ToolOutput => "tool_output",
        Holds::PreEditCopy => "pre_edit_copy",
        Holds::PromptHistory => "prompt_history",
        Holds::Paste => "paste",
        Holds::ShellSnapshot => "shell_snapshot",
        Holds::Notes => "notes",
        Holds::Log => "log",
        Holds::Database => "database",
        Holds::Snapshots => "git_snapshot",
        Holds::Encrypted | Holds::Other => "session_data",
    }
}

/// Completes "entered …".
pub fn entrance(origin: &Origin) -> String {
    let quoted = |command: &str| format!("`{}`", text::excerpt(command, LONGEST_COMMAND));
    match (origin.source, &origin.call) {
        (Source::User, _) => "when you typed or pasted it".to_owned(),
        (Source::ToolOutput, Some(Call { command: Some(command), .. })) => {
            format!("in the output of {}", quoted(command))
        }
        (Source::ToolOutput, Some(Call { file: Some(file), .. })) => format!("when the agent opened {file}"),
        (Source::ToolOutput, Some(Call { tool, .. })) if !tool.is_empty() => format!("in the output of {tool}"),
        (Source::ToolOutput, _) => "in a tool's output".to_owned(),
        (Source::Agent, Some(Call { command: Some(command), .. })) => format!("when the agent ran {}", quoted(command)),
        (Source::Agent, Some(Call { file: Some(file), .. })) => format!("when the agent wrote it to {file}"),
        (Source::Agent, Some(Call { tool, .. })) if !tool.is_empty() => format!("when the agent gave it to {tool}"),
        (Source::Agent, _) => "when the agent wrote it".to_owned(),
        (Source::Environment, _) => "when the client saved it, unasked".to_owned(),
        (Source::Unknown, _) => "in an unknown way".to_owned(),
    }
}
