//! Some places in a stretch. A list is quicker to follow than bit masks, whose branches are mispredicted.

use super::{STRETCH, Span, WIDTH};

const MAX: usize = STRETCH * WIDTH;
const MAX_STEP: usize = 3;

/// A list of byte positions in one stretch.
#[derive(Clone, Copy)]
pub struct Positions<'a> {
    /// Of the span in its text.
    pub(super) offset: usize,
    pub(super) span: &'a Span,
    pub(super) in_span: &'a [u16],
}

impl Positions<'_> {
    pub fn iter(self) -> impl Iterator<Item = usize> {
        self.in_span.iter().map(move |&at| self.offset + usize::from(at))
    }

    /// Each with the four bytes there, which are spaces past the end of the text.
    pub fn with_words(self) -> impl Iterator<Item = (usize, [u8; 4])> {
        let word = move |at: usize| self.span[at % MAX..].first_chunk().copied().unwrap_or_default();
        self.in_span.iter().map(move |&at| (self.offset + usize::from(at), word(at.into())))
    }
}

/// Room for the numbers of all the bits in the masks of a stretch.
pub struct Slots([u16; MAX + MAX_STEP]);

impl Slots {
    pub fn new() -> Self {
        Self([0; _])
    }

    /// For masks of which most are empty.
    #[inline(always)]
    pub fn of_sparse(&mut self, masks: &[u64]) -> &[u16] {
        self.fill::<1>(masks.iter().copied().enumerate().filter(|&(_, mask)| mask != 0))
    }

    /// For masks of which most have up to `STEP` bits. It writes that many slots, needed or not, so as not to branch.
    #[inline(always)]
    pub fn of_dense<const STEP: usize>(&mut self, masks: &[u64]) -> &[u16] {
        self.fill::<STEP>(masks.iter().copied().enumerate())
    }

    #[inline(always)]
    fn fill<const STEP: usize>(&mut self, masks: impl Iterator<Item = (usize, u64)>) -> &[u16] {
        let mut length = 0;
        for (block, mut mask) in masks {
            let mut first = length;
            length += mask.count_ones() as usize;
            loop {
                for slot in &mut self.0[first % MAX..][..STEP] {
                    *slot = (block * WIDTH) as u16 + mask.trailing_zeros() as u16;
                    mask &= mask.wrapping_sub(1);
                }
                first += STEP;
                if mask == 0 {
                    break;
                }
            }
        }
        &self.0[..length]
    }
}
