//! The vectorised pass: classifies 64 bytes at a time, and yields the few places worth a closer look.
//!
//! It is written once, and compiled for each instruction set that a CPU may turn out to have. Each step has a loop of
//! its own over a stretch of blocks, because one loop for all of them runs out of registers and takes twice as long.

mod classes;
mod outlines;
mod positions;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

use self::classes::{ByteClasses, blob_blocks};
pub use self::outlines::Outlines;
pub use self::positions::Positions;
use self::positions::Slots;

const WIDTH: usize = 64;
/// In blocks.
const STRETCH: usize = 32;
pub const ESC: u8 = 0x1b;

/// A stretch and the block after it.
type Span = [u8; (STRETCH + 1) * WIDTH];

/// The kinds of position that the block scan reports.
#[derive(Debug, Clone, Copy)]
pub enum PositionKind {
    /// The start of a word from which 16 bytes follow that a token could hold, the first two not both digits.
    TokenStart,
    /// The start of 16 or more base64 characters.
    Base64Start,
    /// `%`, ESC, or the second byte of `\u`, `\x`, `\0` and `\/`.
    Escape,
    /// Where a literal may start.
    Literal,
}

/// Reads all of `text` but the inside of an image or ciphertext, and says whether it holds a NUL.
pub fn for_each(
    level: Level,
    text: &[u8],
    outlines: &Outlines,
    visit: &mut dyn FnMut(PositionKind, Positions),
) -> bool {
    dispatch!(level, simd => for_each_with(simd, text, outlines, visit))
}

#[inline(always)]
fn for_each_with<S: Simd>(
    simd: S,
    text: &[u8],
    outlines: &Outlines,
    visit: &mut dyn FnMut(PositionKind, Positions),
) -> bool {
    let (mut classes, mut slots, mut spare, mut offset) = (ByteClasses::new(), Slots::new(), None, 0);
    let [mut tokens, mut base64, mut escapes, mut literals] = [[0; STRETCH]; _];
    let mut least = u8x64::splat(simd, u8::MAX);
    while offset < text.len() {
        if classes.ends_in_blob() {
            // It stops a block early, so that the last one is classified.
            offset += blob_blocks(simd, &text[offset..]).saturating_sub(1) * WIDTH;
        }
        let (before, rest) = text.split_at(offset);
        let (span, count) = (padded(rest, &mut spare), rest.len().div_ceil(WIDTH).min(STRETCH));
        if let Some(block) = before.last_chunk() {
            classes.set(simd, 0, block);
        }
        for (index, block) in span.as_chunks().0[..=count].iter().enumerate() {
            classes.set(simd, index + 1, block);
            least = least.min(u8x64::from_slice(simd, block));
        }
        for (index, starts) in literals[..count].iter_mut().enumerate() {
            if let Some(bytes) = span[index * WIDTH..].first_chunk() {
                *starts = outlines.starts(simd, bytes);
            }
        }
        for index in 0..count {
            let wanted = classes.wanted(index + 1);
            tokens[index] = wanted & classes.token_starts(index + 1);
            base64[index] = wanted & classes.base64_starts(index + 1);
            escapes[index] = classes.escapes(index + 1);
            literals[index] &= wanted;
        }
        let mut visit = |kind, in_span: &[u16]| {
            if !in_span.is_empty() {
                visit(kind, Positions { offset, span, in_span });
            }
        };
        visit(PositionKind::TokenStart, slots.of_dense::<3>(&tokens[..count]));
        visit(PositionKind::Base64Start, slots.of_sparse(&base64[..count]));
        visit(PositionKind::Escape, slots.of_sparse(&escapes[..count]));
        visit(PositionKind::Literal, slots.of_dense::<2>(&literals[..count]));
        offset += STRETCH * WIDTH;
    }
    least.simd_eq(0).any_true()
}

/// The start of `text`, which is copied to `spare` and padded if it is too short.
#[inline(always)]
fn padded<'a>(text: &'a [u8], spare: &'a mut Option<Span>) -> &'a Span {
    text.first_chunk().unwrap_or_else(|| {
        let span = spare.insert([b' '; _]);
        span[..text.len()].copy_from_slice(text);
        span
    })
}

#[cfg(test)]
mod tests;
