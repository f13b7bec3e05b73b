//! Where in a block one of a few dozen literals may start.

use fearless_simd::prelude::*;
use fearless_simd::{u8x16, u8x64};

use super::WIDTH;

/// How many bytes of a literal are compared.
const OUTLINE: usize = 4;
const GROUPS: usize = 3;
const LANES: usize = 8 * GROUPS;

/// The low halves of the first bytes of some literals, which are the same in either case.
///
/// Each group has eight lanes: for each byte and each value of its half, a bit for each lane with a literal that fits.
pub struct Outlines([[[u8; 16]; OUTLINE]; GROUPS]);

impl Outlines {
    pub fn new<'a>(literals: impl Iterator<Item = &'a [u8]>) -> Self {
        let outline = |literal: &[u8]| std::array::from_fn(|index| literal.get(index).map(|byte| byte & 0xf));
        let mut outlines: Vec<[Option<u8>; OUTLINE]> = literals.map(outline).collect();
        outlines.sort_unstable_by_key(|outline| (outline.contains(&None), *outline));
        outlines.dedup();
        // A further group costs more than the few false starts of literals that share a lane.
        let (each, fuller_lanes) = (outlines.len() / LANES, outlines.len() % LANES);
        let (fuller, others) = outlines.split_at(fuller_lanes * (each + 1));
        let lanes: Vec<_> = fuller.chunks(each + 1).chain(others.chunks(each.max(1))).collect();
        let fitting = |group: &[&[[Option<u8>; OUTLINE]]], index: usize, half: usize| {
            let fits = |outline: &[Option<u8>; OUTLINE]| outline[index].is_none_or(|own| usize::from(own) == half);
            group.iter().fold(0, |bits, lane| bits << 1 | u8::from(lane.iter().any(fits)))
        };
        let tables = |group| std::array::from_fn(|index| std::array::from_fn(|half| fitting(group, index, half)));
        let mut groups = lanes.chunks(8);
        Self(std::array::from_fn(|_| tables(groups.next().unwrap_or_default())))
    }

    /// `bytes` are a block, and those that a literal at its end runs on into.
    #[inline(always)]
    pub fn starts<S: Simd>(&self, simd: S, bytes: &[u8; WIDTH + OUTLINE]) -> u64 {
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
