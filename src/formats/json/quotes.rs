//! The quotes of a JSON text that are not escaped, found 64 bytes at a time.

use fearless_simd::prelude::*;
use fearless_simd::u8x64;

const WIDTH: usize = 64;
const EVEN_BITS: u64 = u64::MAX / 3;

pub struct Quotes<'a, S> {
    simd: S,
    text: &'a [u8],
    /// The end of the block that `pending` stands for.
    scanned: usize,
    /// A bit for each quote in that block that has not been handed out.
    pending: u64,
    /// 1 if the block ends in a backslash that escapes the next byte.
    carry: u64,
}

impl<'a, S: Simd> Quotes<'a, S> {
    #[inline(always)]
    pub fn new(simd: S, text: &'a [u8]) -> Self {
        Self { simd, text, scanned: 0, pending: 0, carry: 0 }
    }

    /// The position of the next one.
    #[inline(always)]
    pub fn next(&mut self) -> Option<usize> {
        while self.pending == 0 {
            let (quotes, backslashes) = self.next_block()?;
            self.pending = quotes & !self.escaped(backslashes);
        }
        let at = self.scanned - WIDTH + self.pending.trailing_zeros() as usize;
        self.pending &= self.pending - 1;
        Some(at)
    }

    #[inline(always)]
    fn next_block(&mut self) -> Option<(u64, u64)> {
        let rest = self.text.get(self.scanned..)?;
        self.scanned += WIDTH;
        let block = match rest.get(..WIDTH) {
            Some(block) => u8x64::from_slice(self.simd, block),
            None => u8x64::from_slice(self.simd, &padded(rest)),
        };
        Some((block.simd_eq(b'"').to_bitmask(), block.simd_eq(b'\\').to_bitmask()))
    }

    /// The bytes that follow a run of backslashes of odd length.
    #[inline(always)]
    fn escaped(&mut self, backslashes: u64) -> u64 {
        let (carried, runs) = (self.carry, backslashes & !self.carry);
        let starts = runs & !(runs << 1);
        // Adding its first bit to a run leaves one bit just past it. The run is odd if the two differ in parity.
        let past_even_start = runs.wrapping_add(starts & EVEN_BITS) & !runs;
        let (past_odd_start, runs_on) = runs.overflowing_add(starts & !EVEN_BITS);
        self.carry = runs_on.into();
        carried | past_even_start & !EVEN_BITS | past_odd_start & !runs & EVEN_BITS
    }
}

fn padded(rest: &[u8]) -> [u8; WIDTH] {
    let mut block = [0; WIDTH];
    block[..rest.len()].copy_from_slice(rest);
    block
}
