//! Notes where each value of a JSON text lies, and finds its way on after damage.

use super::{Node, string};

const MAX_DEPTH: usize = 128;
/// Bounds the memory that one document can take.
const MAX_VALUES: usize = 2_000_000;

pub struct Parser<'a> {
    text: &'a str,
    pub at: usize,
    pub nodes: Vec<Node<'a>>,
    /// Where it went on after each fault. `None` if a fault ends the parse.
    pub faults: Option<Vec<usize>>,
}

impl<'a> Parser<'a> {
    pub fn strict(text: &'a str) -> Self {
        Self { text, at: 0, nodes: Vec::with_capacity(128), faults: None }
    }

    pub fn lenient(text: &'a str) -> Self {
        Self { faults: Some(Vec::new()), ..Self::strict(text) }
    }

    #[inline(always)]
    pub fn value(&mut self, depth: usize) -> Option<()> {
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
        self.nodes.push(Node { text: self.text.get(self.at..self.at + length)?, descendants: 0 });
        self.at += length;
        Some(())
    }

    fn container(&mut self, close: u8, depth: usize) -> Option<()> {
        let (start, index) = (self.at, self.nodes.len());
        self.nodes.push(Node { text: "", descendants: 0 });
        self.members(close, depth)?;
        let node = Node { text: self.text.get(start..self.at)?, descendants: self.nodes.len() - index - 1 };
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
    #[cold]
    fn skip_damage(&mut self, start: usize) -> Option<bool> {
        let faults = self.faults.as_mut()?;
        let before = self.text.get(..start)?;
        let line_start = before.trim_end_matches([' ', '\t']);
        let indent = if line_start.ends_with('\n') { start - line_start.len() } else { 0 };
        let from = if self.at > start { self.text.get(..self.at)?.trim_end().len() } else { start };
        let mut lines = self.text.get(from..).filter(|_| indent > 0).unwrap_or_default().match_indices('\n');
        let next = lines.find_map(|(at, _)| {
            let line = self.text.get(from + at + 1..)?;
            let content = line.trim_start_matches([' ', '\t']);
            let depth = line.len() - content.len();
            let is_member = depth == indent && content.starts_with(['"', '{', '[']);
            let is_outside = depth < indent && content.starts_with(['"', '{', '[', '}', ']']);
            (is_member || is_outside).then_some((self.text.len() - content.len(), is_member))
        });
        let (at, is_member) = next.unwrap_or((self.text.len(), false));
        // The lists and objects around a fault meet it too.
        if faults.last() != Some(&at) {
            faults.push(at);
        }
        self.at = at;
        Some(is_member)
    }

    fn take(&mut self, byte: u8) -> Option<()> {
        (self.peek()? == byte).then(|| self.at += 1)
    }

    /// Moves past white space.
    pub fn peek(&mut self) -> Option<u8> {
        loop {
            match *self.text.as_bytes().get(self.at)? {
                byte if byte.is_ascii_whitespace() => self.at += 1,
                byte => return Some(byte),
            }
        }
    }
}

fn literal_length(text: &[u8]) -> Option<usize> {
    let length = text.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(byte)).count();
    matches!(text.get(..length)?, b"true" | b"false" | b"null" | [b'-' | b'0'..=b'9', ..]).then_some(length)
}
