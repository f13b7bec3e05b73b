//! An index of known values by their grams, 6 bytes in a row, which is quick to say that a gram is in none of them.

use foldhash::HashMap;

/// A shorter one allows a longer stride, and is met by chance more often.
pub const GRAM: usize = 6;
/// A gram is read as the start of a word of this many bytes.
const WORD: usize = 8;
const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
/// A filter takes 128 KiB, which leaves room for the text in the CPU's cache.
const FILTER_BITS: u32 = 14;
/// So many spellings hold a gram before it counts as crowded.
const CROWD: usize = 4;
/// No gram has more places than this, which bounds the work at each probe.
const MAX_PLACES: u8 = 32;

const PROBES_AT_ONCE: usize = 8;
const MAX_STRIDE: usize = 8;
const FILTER_WORDS: usize = 1 << FILTER_BITS;

/// The position of a gram in a spelling.
#[derive(Clone, Copy)]
pub struct GramPosition {
    pub spelling: u32,
    pub offset: u32,
    /// That of the spelling.
    pub length: u32,
}

/// An index of the short byte sequences in known secrets.
#[derive(Default)]
pub struct Grams {
    /// The places of each gram, numbered from 0.
    places: HashMap<(u64, u8), GramPosition>,
    /// Two Bloom filters over the grams, each with one word for a gram. The second is asked only if the first agrees.
    /// A gram clears its bits, which makes the test one instruction. Empty until the first gram comes.
    filters: Vec<u64>,
}

impl Grams {
    /// Of a crowded gram, one place stands for all the spellings with the same offset and length.
    pub fn insert(&mut self, gram: &[u8; GRAM], place: GramPosition) {
        let gram = folded(gram);
        let others = self.places_of(gram);
        // Runs of one character pad keys, and fill images.
        let is_padding = gram.to_le_bytes()[WORD - GRAM..].windows(2).all(|pair| pair[0] == pair[1]);
        let stands_for_it = |other: &GramPosition| {
            other.spelling == place.spelling
                || is_crowded(&others) && (other.offset, other.length) == (place.offset, place.length)
        };
        if !is_padding && !others.iter().any(stands_for_it) && others.len() < MAX_PLACES.into() {
            self.filters.resize(2 * FILTER_WORDS, u64::MAX);
            for (word, bits) in [filter_slot(gram), second_filter_slot(gram)] {
                self.filters[word] &= !bits;
            }
            self.places.insert((gram, others.len() as u8), place);
        }
    }

    /// Looks at every `stride`th position of `text`, and calls `met` with those that hold a gram, and its places.
    pub fn probe(&self, text: &[u8], stride: usize, mut met: impl FnMut(usize, &[GramPosition])) {
        let Some(filter) = self.filters.first_chunk() else { return };
        let mut from = 0;
        while let Some((at, gram)) = next_candidate(filter, text, from, stride) {
            let (word, bits) = second_filter_slot(gram);
            let places = if self.filters[word] & bits == 0 { self.places_of(gram) } else { Vec::new() };
            if !places.is_empty() {
                met(at, &places);
            }
            from = at + stride;
        }
    }

    fn places_of(&self, gram: u64) -> Vec<GramPosition> {
        (0..MAX_PLACES).map_while(|number| self.places.get(&(gram, number)).copied()).collect()
    }
}

/// Whether more spellings may hold the gram than these places name.
pub fn is_crowded(places: &[GramPosition]) -> bool {
    places.len() >= CROWD
}

/// The next probed gram that passes the filter. On its own, this hot loop keeps everything in registers.
#[inline(never)]
fn next_candidate(filter: &[u64; FILTER_WORDS], text: &[u8], mut at: usize, stride: usize) -> Option<(usize, u64)> {
    let passes = |gram: u64| {
        let (word, bits) = filter_slot(gram);
        filter[word] & bits == 0
    };
    let passes_at = |text: &[u8]| text.first_chunk().is_some_and(|word| passes(folded_start(*word)));
    // Nearly every probe misses, so several share one bounds check and one branch.
    if stride <= MAX_STRIDE {
        while let Some(block) = text.get(at..).and_then(<[u8]>::first_chunk::<{ PROBES_AT_ONCE * MAX_STRIDE + WORD }>)
            && !(0..PROBES_AT_ONCE).fold(false, |any, probe| any | passes_at(&block[probe * stride..]))
        {
            at += PROBES_AT_ONCE * stride;
        }
    }
    loop {
        let gram = folded(text.get(at..)?.first_chunk()?);
        if passes(gram) {
            return Some((at, gram));
        }
        at += stride;
    }
}

/// The same for upper and lower case.
fn folded(gram: &[u8; GRAM]) -> u64 {
    let mut word = [0; WORD];
    word[..GRAM].copy_from_slice(gram);
    folded_start(word)
}

fn folded_start(word: [u8; WORD]) -> u64 {
    (u64::from_le_bytes(word) | u64::from_le_bytes([0x20; WORD])) << (8 * (WORD - GRAM))
}

/// Words with a few scattered bits set. Looking one up is quicker than shifting the bits into place.
const FILTER_MASKS: [u64; 2048] = {
    let (mut masks, mut index) = ([0; 2048], 0);
    while index < masks.len() {
        let hash = (index as u64 + 1).wrapping_mul(GOLDEN_RATIO);
        let hash = (hash ^ hash >> 32).wrapping_mul(GOLDEN_RATIO);
        masks[index] = 1 << (hash >> 58) | 1 << (hash >> 52 & 63) | 1 << (hash >> 46 & 63) | 1 << (hash >> 40 & 63);
        index += 1;
    }
    masks
};

fn second_filter_slot(gram: u64) -> (usize, u64) {
    let (word, bits) = filter_slot(gram.swap_bytes());
    (FILTER_WORDS + word, bits)
}

fn filter_slot(gram: u64) -> (usize, u64) {
    let hash = gram.wrapping_mul(GOLDEN_RATIO);
    ((hash >> (64 - FILTER_BITS)) as usize, FILTER_MASKS[(hash >> 38) as usize % FILTER_MASKS.len()])
}
