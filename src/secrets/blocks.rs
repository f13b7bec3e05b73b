//! The vectorised pass: classifies 64 bytes at a time, and yields the few places worth a closer look.
//!
//! It is written once, and compiled for each instruction set that a CPU may turn out to have.

use std::hint::black_box;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, mask8x64, u8x16, u8x64};

const WIDTH: usize = 64;
/// How many bytes of a literal are compared.
const OUTLINE: usize = 4;
const MOST_LANES: usize = 24;
pub const ESC: u8 = 0x1b;

/// A block, and the bytes that a literal at its end runs on into.
type Bytes = [u8; WIDTH + OUTLINE];

/// What some blocks in a row have yielded. Lists are quicker to follow than bit masks, whose branches are mispredicted.
#[derive(Default)]
pub struct Batch {
    /// Starts of words from which 16 bytes follow that a token could hold.
    pub token_starts: Positions,
    /// Starts of 16 or more base64 characters.
    pub base64_starts: Positions,
    /// `%`, ESC, and the second byte of `\u`, `\x`, `\0` and `\/`.
    pub escapes: Positions,
    /// Where a literal may start.
    pub literals: Positions,
}

impl Batch {
    #[inline(always)]
    fn lists(&mut self) -> [&mut Positions; 4] {
        [&mut self.token_starts, &mut self.base64_starts, &mut self.escapes, &mut self.literals]
    }
}

pub struct Positions {
    slots: [usize; 256],
    length: u8,
}

impl Default for Positions {
    fn default() -> Self {
        Self { slots: [0; 256], length: 0 }
    }
}

impl Positions {
    /// Up to this length, there is room for another block. It is one less than a power of two.
    const ROOMY: u8 = 127;

    pub fn iter(&self) -> impl Iterator<Item = usize> {
        self.slots[..self.length.into()].iter().copied()
    }

    /// Adds `offset + n` for each bit `n`. It writes `STEP` slots at a time, needed or not, so as to branch seldom.
    #[inline(always)]
    fn push<const STEP: u8>(&mut self, offset: usize, mut mask: u64) {
        let mut slot = self.length;
        self.length += mask.count_ones() as u8;
        loop {
            for _ in 0..STEP {
                self.slots[usize::from(slot)] = offset + mask.trailing_zeros() as usize;
                (slot, mask) = (slot + 1, mask & mask.wrapping_sub(1));
            }
            if mask == 0 {
                break;
            }
        }
    }
}

/// The low halves of the first bytes of some literals, which are the same in either case.
///
/// Each group has eight lanes: for each byte and each value of its half, a bit for each lane with a literal that fits.
pub struct Outlines(Vec<[[u8; 16]; OUTLINE]>);

impl Outlines {
    pub fn new<'a>(literals: impl Iterator<Item = &'a [u8]>) -> Self {
        let outline = |literal: &[u8]| std::array::from_fn(|index| literal.get(index).map(|byte| byte & 0xf));
        let mut outlines: Vec<[Option<u8>; OUTLINE]> = literals.map(outline).collect();
        outlines.sort_unstable_by_key(|outline| (outline.contains(&None), *outline));
        outlines.dedup();
        // A further group costs more than the few false starts of two literals in one lane.
        let shared = outlines.len().saturating_sub(MOST_LANES).min(outlines.len() / 2);
        let (pairs, singles) = outlines.split_at(2 * shared);
        let lanes: Vec<_> = pairs.chunks(2).chain(singles.chunks(1)).collect();
        let fitting = |group: &[&[[Option<u8>; OUTLINE]]], index: usize, half: usize| {
            let fits = |outline: &[Option<u8>; OUTLINE]| outline[index].is_none_or(|own| usize::from(own) == half);
            group.iter().fold(0, |bits, lane| bits << 1 | u8::from(lane.iter().any(fits)))
        };
        let tables = |group| std::array::from_fn(|index| std::array::from_fn(|half| fitting(group, index, half)));
        Self(lanes.chunks(8).map(tables).collect())
    }

    #[inline(always)]
    fn starts<S: Simd>(&self, simd: S, bytes: &Bytes) -> u64 {
        let mut halves = [u8x64::splat(simd, 0xf); OUTLINE];
        for (index, halves) in halves.iter_mut().enumerate() {
            *halves &= u8x64::from_slice(simd, &bytes[index..index + WIDTH]);
        }
        let mut any = u8x64::splat(simd, 0);
        for group in &self.0 {
            let mut all = u8x64::splat(simd, u8::MAX);
            for index in 0..OUTLINE {
                let table = u8x64::block_splat(u8x16::from_slice(simd, &group[index]));
                all &= table.swizzle_dyn_within_blocks(halves[index]);
            }
            any |= all;
        }
        !any.simd_eq(0).to_bitmask()
    }
}

/// Bit `n` of each mask stands for byte `n` of a block.
#[derive(Default, Clone, Copy)]
struct Classes {
    alphanumeric: u64,
    base64: u64,
    token: u64,
    backslash: u64,
    escape_letter: u64,
    percent_or_esc: u64,
    /// Nothing but base64, of either alphabet.
    is_blob: bool,
}

impl Classes {
    #[inline(always)]
    fn of<S: Simd>(simd: S, bytes: &Bytes) -> Self {
        let bytes = u8x64::from_slice(simd, &bytes[..WIDTH]);
        let alphanumeric = alphanumerics(bytes);
        let base64 = alphanumeric | bytes.simd_eq(b'+') | bytes.simd_eq(b'/');
        let escape_letter = bytes.simd_eq(b'u') | bytes.simd_eq(b'x') | (bytes - b'/').simd_le(b'0' - b'/');
        let token = bits((bytes - b'+').simd_le(b'~' - b'+'));
        Self {
            alphanumeric: bits(alphanumeric),
            base64: bits(base64),
            token,
            backslash: bits(bytes.simd_eq(b'\\')),
            escape_letter: bits(escape_letter),
            percent_or_esc: bits(bytes.simd_eq(b'%') | bytes.simd_eq(ESC)),
            is_blob: token == u64::MAX && is_blob(bytes),
        }
    }
}

#[inline(always)]
fn alphanumerics<S: Simd>(bytes: u8x64<S>) -> mask8x64<S> {
    ((bytes | 0x20) - b'a').simd_le(b'z' - b'a') | (bytes - b'0').simd_le(9)
}

#[inline(always)]
fn is_blob<S: Simd>(bytes: u8x64<S>) -> bool {
    let symbols = bytes.simd_eq(b'+') | bytes.simd_eq(b'/') | bytes.simd_eq(b'-') | bytes.simd_eq(b'_');
    (alphanumerics(bytes) | symbols).all_true()
}

#[inline(always)]
fn bits<S: Simd>(mask: mask8x64<S>) -> u64 {
    // Left to itself, the compiler carries a mask round the loop as a vector, which it then takes apart bit by bit.
    black_box(mask.to_bitmask())
}

/// How many whole blocks at the start of `text` are nothing but base64.
#[inline(always)]
fn blob_blocks<S: Simd>(simd: S, text: &[u8]) -> usize {
    let (blocks, mut count) = (text.as_chunks::<WIDTH>().0, 0);
    while count < blocks.len() && is_blob(u8x64::from_slice(simd, &blocks[count])) {
        count += 1;
    }
    count
}

/// The block at `offset`, which is copied to `spare` and padded if the text ends in it.
#[inline(always)]
fn bytes_at<'a>(text: &'a [u8], offset: usize, spare: &'a mut Bytes) -> &'a Bytes {
    let rest = text.get(offset..).unwrap_or_default();
    if let Some(bytes) = rest.first_chunk() {
        return bytes;
    }
    spare.fill(0);
    spare[..rest.len()].copy_from_slice(rest);
    spare
}

/// The bits of `mask` at which 16 set bits begin, which may run on into the `next` block.
#[inline(always)]
fn sixteen_ahead(mask: u64, next: u64) -> u64 {
    let near_gap = [1, 2, 4, 8].iter().fold(!mask, |gaps, shift| gaps | gaps >> shift);
    !near_gap & u64::MAX >> 15_u32.saturating_sub(next.trailing_ones())
}

/// The positions `distance` bytes after those in `mask` and in the `previous` block.
#[inline(always)]
fn after(mask: u64, previous: u64, distance: usize) -> u64 {
    mask << distance | previous >> (WIDTH - distance)
}

/// Reads all of `text` but the inside of an image or ciphertext.
pub fn for_each(level: Level, text: &[u8], outlines: &Outlines, visit: &mut dyn FnMut(&Batch)) {
    dispatch!(level, simd => for_each_with(simd, text, outlines, visit));
}

#[inline(always)]
fn for_each_with<S: Simd>(simd: S, text: &[u8], outlines: &Outlines, visit: &mut dyn FnMut(&Batch)) {
    let (spare, mut batch) = (&mut [0; WIDTH + OUTLINE], Batch::default());
    let (mut previous, mut current) = (Classes::default(), Classes::of(simd, bytes_at(text, 0, spare)));
    let mut offset = 0;
    while offset < text.len() {
        if previous.is_blob && current.is_blob {
            // It stops a block early, so that the last one is classified.
            offset += blob_blocks(simd, &text[offset..]).saturating_sub(2) * WIDTH;
        }
        let next = Classes::of(simd, bytes_at(text, offset + WIDTH, spare));
        if !(previous.is_blob && current.is_blob && next.is_blob) {
            // In `\nghp_…` a word starts after the `n`.
            let past_escape = after(current.backslash, previous.backslash, 2);
            let word_starts = !after(current.alphanumeric, previous.alphanumeric, 1) | past_escape;
            let run_starts = !after(current.base64, previous.base64, 1) | past_escape;
            let escaped = current.escape_letter & after(current.backslash, previous.backslash, 1);
            let token_starts = current.alphanumeric & word_starts & sixteen_ahead(current.token, next.token);
            batch.token_starts.push::<4>(offset, token_starts);
            let base64_starts = run_starts & sixteen_ahead(current.base64, next.base64);
            let escapes = current.percent_or_esc | escaped;
            // Most blocks have neither.
            if base64_starts | escapes != 0 {
                batch.base64_starts.push::<1>(offset, base64_starts);
                batch.escapes.push::<1>(offset, escapes);
            }
            batch.literals.push::<2>(offset, outlines.starts(simd, bytes_at(text, offset, spare)));
            if batch.lists().iter().fold(0, |bits, list| bits | list.length) > Positions::ROOMY {
                visit(&batch);
                for list in batch.lists() {
                    list.length = 0;
                }
            }
        }
        (previous, current, offset) = (current, next, offset + WIDTH);
    }
    visit(&batch);
}

#[cfg(test)]
mod tests {
    use super::*;

    fn positions(level: Level, text: &[u8]) -> [Vec<usize>; 4] {
        let outlines = Outlines::new([&b"key"[..], b"://", b"oken"].into_iter());
        let mut all: [Vec<usize>; 4] = Default::default();
        for_each(level, text, &outlines, &mut |Batch { token_starts, base64_starts, escapes, literals }| {
            for (all, list) in all.iter_mut().zip([token_starts, base64_starts, escapes, literals]) {
                all.extend(list.iter());
            }
        });
        all
    }

    #[test]
    fn this_cpu_agrees_with_the_portable_code() {
        let piece = |byte| [&[byte][..], b"KEY\\u0041/abcdefghij+0123\\", &[byte], b"oken"].concat();
        let text: Vec<u8> = (0..=u8::MAX).flat_map(piece).collect();
        for start in [0, 1, 17, 63, text.len() - 66] {
            let found = positions(Level::new(), &text[start..]);
            assert_eq!(found, positions(Level::fallback(), &text[start..]));
            assert!(found.iter().all(|list| !list.is_empty()));
        }
    }

    #[test]
    fn only_the_edges_of_a_blob_are_visited() {
        let [.., literals] = positions(Level::new(), &b"key-aZ/0".repeat(80));
        assert_eq!(literals, (0..64).chain(576..640).step_by(8).collect::<Vec<_>>());
    }

    #[test]
    fn no_position_is_lost_when_every_byte_is_one() {
        let [_, _, escapes, _] = positions(Level::new(), &[b'%'; 1000]);
        assert_eq!(escapes, (0..1000).collect::<Vec<_>>());
    }
}
