//! One module for each client: the only home of vendors' paths and formats.

pub(super) mod aider;
pub(super) mod amp;
pub(super) mod claude_code;
pub(super) mod cline;
pub(super) mod cline_extension;
pub(super) mod codex;
pub(super) mod continue_dev;
pub(super) mod copilot;
pub(super) mod copilot_chat;
pub(super) mod cursor;
pub(super) mod droid;
pub(super) mod gemini;
mod genai;
pub(super) mod goose;
pub(super) mod kilo;
pub(super) mod kiro;
pub(super) mod opencode;
pub(super) mod pi;
pub(super) mod qwen;
pub(super) mod roo;
pub(super) mod specstory;
mod task_extension;
pub(super) mod windsurf;
pub(super) mod zed;

#[cfg(test)]
mod tests;
