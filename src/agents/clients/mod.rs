//! One module for each client: the only home of vendors' paths and formats.

pub(super) mod aider;
pub(super) mod amp;
pub(super) mod antigravity;
pub(super) mod auggie;
pub(super) mod claude_code;
pub(super) mod cline;
pub(super) mod cline_extension;
pub(super) mod codex;
pub(super) mod continue_dev;
pub(super) mod copilot;
pub(super) mod copilot_chat;
pub(super) mod cursor;
pub(super) mod droid;
mod file_history;
pub(super) mod gemini;
mod genai;
pub(super) mod goose;
pub(super) mod kilo;
pub(super) mod kimi;
pub(super) mod kiro;
pub(super) mod openclaw;
pub(super) mod opencode;
pub(super) mod openhands;
pub(super) mod pi;
pub(super) mod qwen;
pub(super) mod roo;
mod session_parts;
pub(super) mod specstory;
mod task_extension;
pub(super) mod vibe;
pub(super) mod windsurf;
pub(super) mod zed;

#[cfg(test)]
mod tests;

/// The folder in the home that two of Google's clients share.
const GOOGLE_FOLDER: &str = ".gemini";

/// How the keys begin under which editors and their extensions keep chats in `state.vscdb`.
const EDITOR_CHAT_KEYS: &[&str] = &[
    "agentSessions.",
    "aiService.",
    "cascade.",
    "chat.",
    "composer.",
    "inline-chat-history",
    "interactive.sessions",
    "memento/chat",
    "memento/interactive-session",
    "terminalChat.",
    "workbench.panel.aichat",
    "workbench.panel.chat",
    // The extensions that keep their list of tasks here, each with its first prompt.
    "RooVeterinaryInc.roo-cline",
    "kilocode.kilo-code",
    "saoudrizwan.claude-dev",
];
