//! Which bytes of a stretch are letters, base64 and so on, and the places that follow from that.

use fearless_simd::prelude::*;
use fearless_simd::{i8x64, mask8x64, u8x16, u8x64};

use super::{ESC, STRETCH, WIDTH};

/// One mask for each block, whose bit `n` stands for byte `n`. The stretch lies between the first and the last.
type PaddedMasks = [u64; STRETCH + 2];

/// The bytes of a stretch that belong to each character class, as bit masks.
pub struct ByteClasses {
    alphanumeric: PaddedMasks,
    digit: PaddedMasks,
    base64: PaddedMasks,
    token: PaddedMasks,
    backslash: PaddedMasks,
    escape_letter: PaddedMasks,
    percent_or_esc: PaddedMasks,
    /// All ones for a block of nothing but base64, of either alphabet.
    blob: PaddedMasks,
}

impl ByteClasses {
    pub fn new() -> Self {
        let [alphanumeric, digit, base64, token, backslash, escape_letter, percent_or_esc, blob] = [[0; _]; _];
        Self { alphanumeric, digit, base64, token, backslash, escape_letter, percent_or_esc, blob }
    }

    #[inline(always)]
    pub fn set<S: Simd>(&mut self, simd: S, index: usize, bytes: &[u8; WIDTH]) {
        let bytes = u8x64::from_slice(simd, bytes);
        let alphanumeric = alphanumerics(bytes);
        let token = within(bytes, b'+', b'~').to_bitmask();
        self.alphanumeric[index] = alphanumeric.to_bitmask();
        self.digit[index] = within(bytes, b'0', b'9').to_bitmask();
        self.base64[index] = (alphanumeric | plus_or_slash(bytes)).to_bitmask();
        self.token[index] = token;
        self.backslash[index] = bytes.simd_eq(b'\\').to_bitmask();
        self.escape_letter[index] = among(bytes, const { table(b"ux/0") }).to_bitmask();
        self.percent_or_esc[index] = among(bytes, const { table(&[b'%', ESC]) }).to_bitmask();
        self.blob[index] = if token == u64::MAX && is_blob(bytes) { u64::MAX } else { 0 };
    }

    pub fn ends_in_blob(&self) -> bool {
        self.blob[STRETCH] != 0
    }

    /// None of a block that lies inside a blob, and all of any other.
    #[inline(always)]
    pub fn wanted(&self, index: usize) -> u64 {
        !(self.blob[index - 1] & self.blob[index] & self.blob[index + 1])
    }

    #[inline(always)]
    pub fn token_starts(&self, index: usize) -> u64 {
        let starts = self.alphanumeric[index] & self.not_following(&self.alphanumeric, index);
        // Most long words of a transcript are ids and times, and no prefix begins with two digits.
        let numbers = self.digit[index] & (self.digit[index] >> 1 | self.digit[index + 1] << (WIDTH - 1));
        starts & !numbers & sixteen_ahead(&self.token, index)
    }

    #[inline(always)]
    pub fn base64_starts(&self, index: usize) -> u64 {
        self.not_following(&self.base64, index) & sixteen_ahead(&self.base64, index)
    }

    #[inline(always)]
    pub fn escapes(&self, index: usize) -> u64 {
        self.percent_or_esc[index] | self.escape_letter[index] & after(&self.backslash, index, 1)
    }

    /// In `\nghp_…` a word starts after the `n`.
    #[inline(always)]
    fn not_following(&self, class: &PaddedMasks, index: usize) -> u64 {
        !after(class, index, 1) | after(&self.backslash, index, 2)
    }
}

#[inline(always)]
fn within<S: Simd>(bytes: u8x64<S>, first: u8, last: u8) -> mask8x64<S> {
    // Only signed bytes compare in one instruction.
    let shifted: i8x64<S> = (bytes + (0x7f - last)).bitcast();
    shifted.simd_gt((0x7e - (last - first)) as i8)
}

#[inline(always)]
fn alphanumerics<S: Simd>(bytes: u8x64<S>) -> mask8x64<S> {
    within(bytes | 0x20, b'a', b'z') | within(bytes, b'0', b'9')
}

#[inline(always)]
fn plus_or_slash<S: Simd>(bytes: u8x64<S>) -> mask8x64<S> {
    (bytes | (b'+' ^ b'/')).simd_eq(b'/')
}

/// Each byte at the index of its low half, which no two may share. The other entries have a wrong one, and never match.
const fn table(mut bytes: &[u8]) -> [u8; 16] {
    let mut table = [0; 16];
    table[0] = 1;
    while let [byte, rest @ ..] = bytes {
        (table[*byte as usize & 0xf], bytes) = (*byte, rest);
    }
    table
}

#[inline(always)]
fn among<S: Simd>(bytes: u8x64<S>, table: [u8; 16]) -> mask8x64<S> {
    u8x64::block_splat(u8x16::from_slice(bytes.simd, &table)).swizzle_dyn_within_blocks(bytes & 0xf).simd_eq(bytes)
}

#[inline(always)]
fn is_blob<S: Simd>(bytes: u8x64<S>) -> bool {
    (alphanumerics(bytes) | among(bytes, const { table(b"+/-") }) | bytes.simd_eq(b'_')).all_true()
}

/// How many whole blocks at the start of `text` are nothing but base64.
#[inline(always)]
pub fn blob_blocks<S: Simd>(simd: S, text: &[u8]) -> usize {
    let (blocks, mut count) = (text.as_chunks::<WIDTH>().0, 0);
    while count < blocks.len() && is_blob(u8x64::from_slice(simd, &blocks[count])) {
        count += 1;
    }
    count
}

/// The positions at which 16 bytes of a class begin, for the block at `index`.
#[inline(always)]
fn sixteen_ahead(class: &PaddedMasks, index: usize) -> u64 {
    let in_a_row = |mask: u64| [1, 2, 4, 8].iter().fold(mask, |run, shift| run & run >> shift);
    in_a_row(class[index]) | in_a_row(class[index] >> 32 | class[index + 1] << 32) << 32
}

/// The positions `distance` bytes after those in a class, for the block at `index`.
#[inline(always)]
fn after(class: &PaddedMasks, index: usize, distance: usize) -> u64 {
    class[index] << distance | class[index - 1] >> (WIDTH - distance)
}
