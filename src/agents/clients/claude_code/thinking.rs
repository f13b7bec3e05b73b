//! Keeping the client from sending a block of thinking again.
//!
//! Each block of a reply has a record of its own, and the message's id ties them together. On resuming, the client
//! leaves out thinking that no other block shares an id with, and keeps the record's place in the conversation.

use crate::agents::{ContentBlock, Overwrite};
use crate::formats::Parsed;

/// Takes the place of the `msg` with which an id begins.
const WITHDRAWN: &str = "off";

pub fn withdrawal(block: &ContentBlock) -> Option<Overwrite> {
    let (line, offset) = block.line()?;
    let record = Parsed::whole(line)?;
    let message = record.root().get("message");
    let (id, mut blocks) = (message.get("id"), message.get("content").items());
    let is_alone = blocks.next()?.get("type").word() == "thinking" && blocks.next().is_none();
    let start = id.word().get(..WITHDRAWN.len()).filter(|start| *start != WITHDRAWN && !start.contains('\\'));
    let at = offset + id.offset_in(line)? + 1;
    (is_alone && start.is_some()).then(|| Overwrite { at, bytes: WITHDRAWN.into() })
}
