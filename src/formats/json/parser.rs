//! Notes where each value of an undamaged JSON text lies.
//!
//! Every byte of a transcript passes through here, so it is one loop that keeps its state in registers.

use std::sync::LazyLock;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::quotes::Quotes;
use super::{MAX_DEPTH, MAX_LENGTH, MAX_VALUES, Node, literal_length};

/// Room for most records, in a size that the allocator has at hand.
const USUAL_VALUES: usize = 80;

/// The value that `text` begins with, and where it ends.
pub fn parse(text: &str) -> Option<(Vec<Node>, usize)> {
    static LEVEL: LazyLock<Level> = LazyLock::new(Level::new);
    let text = Some(text.as_bytes()).filter(|text| text.len() <= MAX_LENGTH)?;
    let mut nodes = Vec::with_capacity(USUAL_VALUES);
    let end =
        dispatch!(*LEVEL, simd => Parser { text, at: 0, quotes: Quotes::new(simd, text), nodes: &mut nodes }.run())?;
    Some((nodes, end))
}

struct Parser<'a, S> {
    text: &'a [u8],
    at: usize,
    quotes: Quotes<'a, S>,
    /// While a list or an object is open, its node has the index of the one around it in place of its descendants.
    nodes: &'a mut Vec<Node>,
}

impl<S: Simd> Parser<'_, S> {
    #[inline(always)]
    fn run(mut self) -> Option<usize> {
        let (mut depth, mut innermost, mut is_object) = (0, 0, false);
        loop {
            if is_object {
                self.find(b'"')?;
                self.string()?;
                self.find(b':')?;
                self.at += 1;
            }
            match self.peek()? {
                b'"' => self.string()?,
                bracket @ (b'{' | b'[') => {
                    self.nodes.push(Node::new(self.at, self.at, innermost));
                    (depth, innermost, is_object) = (depth + 1, self.nodes.len() - 1, bracket == b'{');
                    self.at += 1;
                    if depth > MAX_DEPTH {
                        return None;
                    } else if self.peek()? != closing(is_object) {
                        continue;
                    }
                }
                _ => self.leaf(self.at + literal_length(self.text.get(self.at..)?)?),
            }
            loop {
                if depth == 0 {
                    return Some(self.at);
                }
                let next = self.peek().filter(|_| self.nodes.len() <= MAX_VALUES)?;
                self.at += 1;
                if next == b',' {
                    break;
                } else if next != closing(is_object) {
                    return None;
                }
                (depth, innermost) = (depth - 1, self.close(innermost)?);
                is_object = self.text.get(self.nodes.get(innermost)?.start as usize) == Some(&b'{');
            }
        }
    }

    #[inline(always)]
    fn string(&mut self) -> Option<()> {
        // Outside strings a quote can only open one, so the next of them is the one that stands here.
        self.quotes.next()?;
        let end = self.quotes.next()? + 1;
        self.leaf(end);
        Some(())
    }

    #[inline(always)]
    fn leaf(&mut self, end: usize) {
        self.nodes.push(Node::new(self.at, end, 0));
        self.at = end;
    }

    /// Returns the index of the list or object around it.
    #[inline(always)]
    fn close(&mut self, index: usize) -> Option<usize> {
        let descendants = self.nodes.len() - index - 1;
        let node = self.nodes.get_mut(index)?;
        Some(std::mem::replace(node, Node::new(node.start as usize, self.at, descendants)).descendants as usize)
    }

    /// Moves to `byte`, if nothing but white space comes before it.
    #[inline(always)]
    fn find(&mut self, byte: u8) -> Option<()> {
        (self.text.get(self.at) == Some(&byte) || self.peek()? == byte).then_some(())
    }

    /// Moves past white space.
    #[inline(always)]
    fn peek(&mut self) -> Option<u8> {
        loop {
            match *self.text.get(self.at)? {
                byte if byte <= b' ' && byte.is_ascii_whitespace() => self.at += 1,
                byte => return Some(byte),
            }
        }
    }
}

fn closing(is_object: bool) -> u8 {
    if is_object { b'}' } else { b']' }
}
