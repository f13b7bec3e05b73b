//! The layout of one B-tree page, as <https://sqlite.org/fileformat.html> gives it. Any bytes may be passed.

use std::ops::Range;

const INDEX_INTERIOR: u8 = 2;
const TABLE_INTERIOR: u8 = 5;
const INDEX_LEAF: u8 = 10;
const TABLE_LEAF: u8 = 13;
const FILE_HEADER: usize = 100;
/// The length of a page number.
pub const POINTER: usize = 4;

pub struct BtreePage<'a> {
    bytes: &'a [u8],
    header: &'a [u8],
    kind: u8,
    cell_pointers: Range<usize>,
}

/// The part of a record that is in the page.
pub struct PageCell {
    pub payload: Range<usize>,
    pub overflow: Option<Overflow>,
}

/// The part of a record that lies in overflow pages.
#[derive(Clone, Copy)]
pub struct Overflow {
    pub first_page: u32,
    pub length: usize,
}

impl<'a> BtreePage<'a> {
    /// `bytes` is a page without its reserved end.
    pub fn parse(bytes: &'a [u8]) -> Option<Self> {
        let start = if super::is_database(bytes) { FILE_HEADER } else { 0 };
        let kind = *bytes.get(start)?;
        let end = match kind {
            INDEX_LEAF | TABLE_LEAF => start + 8,
            INDEX_INTERIOR | TABLE_INTERIOR => start + 12,
            _ => return None,
        };
        let header = bytes.get(start..end)?;
        let cell_pointers = end..end + 2 * u16_at(header, 3)?;
        (cell_pointers.end <= bytes.len()).then_some(Self { bytes, header, kind, cell_pointers })
    }

    /// The unallocated middle and the free blocks.
    pub fn gaps(&self) -> Vec<Range<usize>> {
        let content_start = u16_at(self.header, 5).filter(|&start| start > 0).unwrap_or(self.bytes.len());
        let mut gaps = Vec::from_iter(Some(self.cell_pointers.end..content_start));
        let (mut block, mut end) = (u16_at(self.header, 1).unwrap_or(0), 1);
        while let Some(length) = u16_at(self.bytes, block + 2).filter(|&length| length >= 4 && block >= end) {
            end = block + length;
            gaps.push(block + 4..end);
            block = u16_at(self.bytes, block).unwrap_or(0);
        }
        gaps
    }

    pub fn children(&self) -> Vec<u32> {
        let Some(rightmost) = u32_at(self.header, 8) else { return Vec::new() };
        self.cell_starts().filter_map(|start| u32_at(self.bytes, start)).chain([rightmost]).collect()
    }

    /// `None` stands for a cell that makes no sense.
    pub fn cells(&self) -> impl Iterator<Item = Option<PageCell>> {
        self.cell_starts().filter(|_| self.kind != TABLE_INTERIOR).map(|start| self.cell_at(start))
    }

    /// Where each value of a cell lies, as far as it is in the page. `None` if its header makes no sense.
    pub fn values(&self, cell: &PageCell) -> Option<Vec<Range<usize>>> {
        let Range { start: mut at, end } = cell.payload;
        let header_end = cell.payload.start.checked_add(varint(self.bytes, &mut at)?).filter(|&it| it <= end)?;
        let (mut values, mut start) = (Vec::new(), header_end);
        while at < header_end {
            let length = match varint(self.bytes, &mut at)? {
                kind @ 0..=4 => kind,
                5 => 6,
                6 | 7 => 8,
                kind => kind.saturating_sub(12) / 2,
            };
            let value = start..start.saturating_add(length).min(end);
            start = value.end;
            values.push(value);
        }
        (start == end).then_some(values)
    }

    fn cell_starts(&self) -> impl Iterator<Item = usize> {
        self.cell_pointers.clone().step_by(2).filter_map(|at| u16_at(self.bytes, at))
    }

    fn cell_at(&self, start: usize) -> Option<PageCell> {
        let mut at = if self.kind == INDEX_INTERIOR { start + POINTER } else { start };
        let length = varint(self.bytes, &mut at)?;
        if self.kind == TABLE_LEAF {
            varint(self.bytes, &mut at)?;
        }
        let local = self.local_length(length)?;
        let payload = at..at + local;
        self.bytes.get(payload.clone())?;
        let overflow = match length - local {
            0 => None,
            length => Some(Overflow { first_page: u32_at(self.bytes, payload.end)?, length }),
        };
        Some(PageCell { payload, overflow })
    }

    fn local_length(&self, length: usize) -> Option<usize> {
        let usable = self.bytes.len();
        let share = |parts: usize| (usable.checked_sub(12)? * parts / 255).checked_sub(23);
        let least = share(32)?;
        let most = if self.kind == TABLE_LEAF { usable - 35 } else { share(64)? };
        if length <= most {
            return Some(length);
        }
        let filling_last_page = least + (length - least) % (usable - POINTER);
        Some(if filling_last_page <= most { filling_last_page } else { least })
    }
}

pub fn u16_at(bytes: &[u8], at: usize) -> Option<usize> {
    Some(u16::from_be_bytes(*bytes.get(at..)?.first_chunk()?).into())
}

pub fn u32_at(bytes: &[u8], at: usize) -> Option<u32> {
    Some(u32::from_be_bytes(*bytes.get(at..)?.first_chunk()?))
}

fn varint(bytes: &[u8], at: &mut usize) -> Option<usize> {
    let mut value = 0;
    for index in 0..9 {
        let byte = usize::from(*bytes.get(*at)?);
        *at += 1;
        value = if index == 8 { value << 8 | byte } else { value << 7 | byte & 0x7f };
        if byte < 0x80 {
            break;
        }
    }
    Some(value)
}
