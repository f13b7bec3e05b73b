//! Who wrote a message. Each client's `classify` module decides that once, for its reader and for tracing secrets.

use super::session::Actor;
use super::{OriginKind, Provenance};

/// The real writer of a message, whatever role the client stored it under.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Author {
    User,
    Model,
    /// An agent that gives this one a task or sends it a message.
    OtherAgent,
    /// A command or tool, whose output this is.
    Tool,
    Client,
    /// Compaction, which restates earlier messages.
    Summary,
}

impl Author {
    /// The actor of its events in a thread where `agent` has the role "assistant". No person prompts a subagent.
    pub fn actor(self, agent: Actor) -> Actor {
        match self {
            Self::User if agent == Actor::Agent => Actor::User,
            Self::Model => agent,
            Self::User | Self::OtherAgent | Self::Tool | Self::Client | Self::Summary => Actor::Client,
        }
    }

    pub fn provenance(self) -> Provenance {
        match self {
            Self::User => Provenance::by(OriginKind::User),
            Self::Model | Self::OtherAgent => Provenance::by(OriginKind::Agent),
            Self::Tool => Provenance::by(OriginKind::ToolOutput),
            Self::Client => Provenance::by(OriginKind::Environment),
            Self::Summary => Provenance::echo_of(OriginKind::Unknown),
        }
    }
}
