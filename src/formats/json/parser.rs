//! Notes where each value of a JSON text lies, and can find its way on after a fault.

use super::{Node, string};

const MAX_LENGTH: usize = u32::MAX as usize;
const MAX_DEPTH: usize = 128;
/// Bounds the memory that one document can take.
const MAX_VALUES: usize = 2_000_000;
/// Room for most records.
const USUAL_VALUES: usize = 80;

/// The parser's response to damaged text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OnFault {
    Fail,
    Skip,
}

/// The value that a text begins with.
pub struct Parse {
    pub nodes: Vec<Node>,
    pub end: usize,
    /// How many damaged stretches were skipped.
    pub faults: usize,
}

pub fn parse(text: &str, on_fault: OnFault) -> Option<Parse> {
    if text.len() > MAX_LENGTH {
        return None;
    }
    let mut parser = Parser { text, on_fault, at: 0, nodes: Vec::with_capacity(USUAL_VALUES), faults: Vec::new() };
    parser.value(0)?;
    Some(Parse { nodes: parser.nodes, end: parser.at, faults: parser.faults.len() })
}

struct Parser<'a> {
    text: &'a str,
    on_fault: OnFault,
    at: usize,
    nodes: Vec<Node>,
    /// Where it went on after each fault.
    faults: Vec<usize>,
}

impl Parser<'_> {
    fn value(&mut self, depth: usize) -> Option<()> {
        let first = self.peek()?;
        if depth > MAX_DEPTH || self.nodes.len() >= MAX_VALUES {
            return None;
        }
        let rest = self.text.as_bytes().get(self.at..)?;
        let length = match first {
            b'{' => return self.container(b'}', depth),
            b'[' => return self.container(b']', depth),
            b'"' => string::length(rest)?,
            _ => literal_length(rest)?,
        };
        self.nodes.push(Node::new(self.at, self.at + length, 0));
        self.at += length;
        Some(())
    }

    fn container(&mut self, close: u8, depth: usize) -> Option<()> {
        let (start, index) = (self.at, self.nodes.len());
        self.nodes.push(Node::new(start, start, 0));
        self.members(close, depth)?;
        let node = Node::new(start, self.at, self.nodes.len() - index - 1);
        *self.nodes.get_mut(index)? = node;
        Some(())
    }

    fn members(&mut self, close: u8, depth: usize) -> Option<()> {
        self.at += 1;
        if self.take(close).is_some() {
            return Some(());
        }
        loop {
            self.peek();
            let (start, index) = (self.at, self.nodes.len());
            if self.member(close, depth).is_none() {
                self.nodes.truncate(index);
                self.at = start;
            } else if self.take(b',').is_some() {
                continue;
            } else if self.take(close).is_some() {
                return Some(());
            }
            if self.on_fault == OnFault::Fail {
                return None;
            }
            if !self.skip_damage(start)? {
                self.take(close);
                return Some(());
            }
        }
    }

    fn member(&mut self, close: u8, depth: usize) -> Option<()> {
        if close == b'}' {
            self.peek().filter(|&byte| byte == b'"')?;
            self.value(depth + 1)?;
            self.take(b':')?;
        }
        self.value(depth + 1)
    }

    /// Moves on to the next line that is indented no deeper than the member at `start`, and says whether another
    /// member begins there. Without indentation to go by, the rest is lost.
    fn skip_damage(&mut self, start: usize) -> Option<bool> {
        let before = self.text.get(..start)?;
        let line_start = before.trim_end_matches([' ', '\t']);
        let indent = if line_start.ends_with('\n') { start - line_start.len() } else { 0 };
        let from = if self.at > start { self.text.get(..self.at)?.trim_end().len() } else { start };
        let rest = if indent > 0 { self.text.get(from..).unwrap_or_default() } else { "" };
        let next = rest.match_indices('\n').find_map(|(at, _)| {
            let line = self.text.get(from + at + 1..)?;
            let content = line.trim_start_matches([' ', '\t']);
            let depth = line.len() - content.len();
            let is_member = depth == indent && content.starts_with(['"', '{', '[']);
            let is_outside = depth < indent && content.starts_with(['"', '{', '[', '}', ']']);
            (is_member || is_outside).then_some((self.text.len() - content.len(), is_member))
        });
        let (at, is_member) = next.unwrap_or((self.text.len(), false));
        // The lists and objects around a fault meet it too.
        if self.faults.last() != Some(&at) {
            self.faults.push(at);
        }
        self.at = at;
        Some(is_member)
    }

    fn take(&mut self, byte: u8) -> Option<()> {
        (self.peek()? == byte).then(|| self.at += 1)
    }

    /// Moves past white space.
    fn peek(&mut self) -> Option<u8> {
        loop {
            match *self.text.as_bytes().get(self.at)? {
                byte if byte.is_ascii_whitespace() => self.at += 1,
                byte => return Some(byte),
            }
        }
    }
}

/// The length of the number, `true`, `false` or `null` that `text` begins with.
fn literal_length(text: &[u8]) -> Option<usize> {
    let goes_on = |byte: &&u8| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'-' | b'.');
    match text {
        [b'-' | b'0'..=b'9', ..] => Some(text.iter().take_while(goes_on).count()),
        [b't', b'r', b'u', b'e', rest @ ..]
        | [b'n', b'u', b'l', b'l', rest @ ..]
        | [b'f', b'a', b'l', b's', b'e', rest @ ..] => {
            rest.first().filter(goes_on).is_none().then_some(text.len() - rest.len())
        }
        _ => None,
    }
}
