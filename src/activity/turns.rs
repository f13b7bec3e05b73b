//! A session's turns: each begins with a prompt, and ends with the agent's closing messages.

use super::Activity;
use crate::agents::session::{Action, Actor, Event, ToolKind};

fn is_prompt(event: &Event) -> bool {
    event.actor == Actor::User && matches!(event.action, Action::Message(_))
}

/// Ticking off a to-do list, or looking at a file, is no more work.
fn is_work(event: &Event) -> bool {
    event.actor == Actor::Agent
        && match &event.action {
            Action::Command(_) | Action::Write(_) => true,
            Action::OtherTool(tool) => matches!(tool.kind, ToolKind::SeenSubagent | ToolKind::UnseenSubagent),
            Action::Message(_) | Action::Read(_) => false,
        }
}

impl Activity<'_> {
    /// The position of the prompt that began the turn in which event `position` lies.
    pub fn turn_start(&self, position: usize) -> usize {
        let prompts = self.prompts.get_or_init(|| {
            self.events().iter().enumerate().filter(|(_, event)| is_prompt(event)).map(|(at, _)| at).collect()
        });
        prompts[..prompts.partition_point(|&prompt| prompt <= position)].last().copied().unwrap_or(0)
    }

    /// Whether the agent went on working after the message at `position`, in the same turn.
    pub fn is_narration(&self, position: usize) -> bool {
        let later = self.events().get(position + 1..).unwrap_or_default();
        later.iter().take_while(|event| !is_prompt(event)).any(is_work)
    }
}
