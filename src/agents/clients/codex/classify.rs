//! What kind of thing a Codex record is, and so who wrote it.

use crate::formats::Json;

/// The kind of a `response_item`: something that the model saw or said.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ResponseKind {
    /// A message with the role "user". [`UserText`] says who wrote each part.
    UserMessage,
    AgentMessage,
    /// A message with any other role.
    Instructions,
    Reasoning,
    /// A call of a tool that the client runs.
    Call,
    CallOutput,
    /// Any other call, such as a web search.
    OtherCall,
    OtherCallOutput,
    Unknown,
}

impl ResponseKind {
    pub fn of(item: Json) -> Self {
        match (item.get("type").word(), item.get("role").word()) {
            ("message", "user") => Self::UserMessage,
            ("message", "assistant") => Self::AgentMessage,
            ("message", _) => Self::Instructions,
            ("reasoning", _) => Self::Reasoning,
            ("function_call" | "custom_tool_call" | "local_shell_call", _) => Self::Call,
            ("function_call_output" | "custom_tool_call_output" | "local_shell_call_output", _) => Self::CallOutput,
            (kind, _) if kind.ends_with("_call") => Self::OtherCall,
            (kind, _) if kind.ends_with("_output") => Self::OtherCallOutput,
            _ => Self::Unknown,
        }
    }

    pub fn is_call(self) -> bool {
        matches!(self, Self::Call | Self::OtherCall)
    }
}

/// The kind of an `event_msg`, or of the item in one: something that the screen showed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EventKind {
    UserMessage,
    AgentMessage,
    /// Reasoning, or a plan.
    Reasoning,
    HookPrompt,
    CommandBegan,
    CommandEnded,
    PatchBegan,
    PatchEnded,
    McpCall,
    SubagentCall,
    SubagentStarted,
    TurnEnded,
    TurnAborted,
    /// The user took back the last turns.
    RolledBack,
    Unknown,
}

impl EventKind {
    pub fn of(item: Json) -> Self {
        match folded(item.get("type")).as_str() {
            "usermessage" => Self::UserMessage,
            "agentmessage" => Self::AgentMessage,
            "agentreasoning" | "agentreasoningrawcontent" | "reasoning" | "plan" => Self::Reasoning,
            "hookprompt" => Self::HookPrompt,
            "execcommandbegin" => Self::CommandBegan,
            "execcommandend" | "commandexecution" => Self::CommandEnded,
            "patchapplybegin" => Self::PatchBegan,
            "patchapplyend" | "filechange" => Self::PatchEnded,
            "mcptoolcall" | "mcptoolcallend" => Self::McpCall,
            "collabagenttoolcall" => Self::SubagentCall,
            "collabagentspawnend" => Self::SubagentStarted,
            "subagentactivity" if item.get("kind").word() == "started" => Self::SubagentStarted,
            "taskcomplete" => Self::TurnEnded,
            "threadrolledback" => Self::RolledBack,
            "turnaborted" => Self::TurnAborted,
            _ => Self::Unknown,
        }
    }
}

/// The kind of a text that has the role "user".
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum UserText {
    /// A command that the person ran with `!`, and its output.
    ShellCommand,
    /// The client's description of the environment, or the standing instructions. Events can repeat these.
    Preamble,
    /// Other text that the client is known to add.
    Context,
    /// Text in an unknown tag: a note from the client, unless an event confirms that the person pasted it.
    Markup,
    Typed,
}

const OPENINGS: [(&str, UserText); 6] = [
    ("<user_shell_command>", UserText::ShellCommand),
    ("<environment_context>", UserText::Preamble),
    ("<user_instructions>", UserText::Preamble),
    ("# AGENTS.md instructions", UserText::Context),
    ("<hook_prompt", UserText::Context),
    ("<skill>", UserText::Context),
];

impl UserText {
    pub fn of(text: &str) -> Self {
        let text = text.trim();
        match OPENINGS.iter().find(|(opening, _)| text.starts_with(opening)) {
            Some(&(_, kind)) => kind,
            None if text.starts_with('<') && text.ends_with('>') => Self::Markup,
            None => Self::Typed,
        }
    }
}

/// Whether the person ran the command of this event.
pub fn is_user_command(item: Json) -> bool {
    folded(item.get("source")) == "usershell"
}

/// A name without the difference between `snake_case` and `CamelCase`. Events, items and databases each have their own.
pub fn folded(name: Json) -> String {
    name.word().chars().filter(|&c| c != '_').map(|c| c.to_ascii_lowercase()).collect()
}
