//! Checksums that providers build into their tokens.

const BASE62: &[u8] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
const BECH32: &[u8] = b"qpzry9x8gf2tvdw0s3jn54khce6mua7l";
const BECH32_GENERATOR: [u32; 5] = [0x3b6a_57b2, 0x2650_8e6d, 0x1ea1_19fa, 0x3d42_33dd, 0x2a14_62b3];

/// A checksum scheme that a vendor builds into its tokens.
#[derive(Debug, Clone, Copy)]
pub enum Checksum {
    /// The last 6 characters are the CRC-32, in base 62, of what lies between the prefix and them.
    Crc32Base62,
    /// The same, with the prefix counted in.
    Crc32Base62Whole,
    /// The last 7 characters are the CRC-32, in base 36, of all before them.
    Crc32Base36,
    /// The last 8 characters are the CRC-32, in hex, of all before them.
    Crc32Hex,
    /// After a last `_` comes the CRC-32 of all before it, in hex with the lowest byte first.
    Crc32HexReversed,
    /// BIP 173.
    Bech32,
}

impl Checksum {
    pub fn holds(self, token: &[u8], prefix_length: usize) -> bool {
        self.verdict(token, prefix_length).unwrap_or(false)
    }

    /// `None` if the token is not laid out as the checksum needs.
    fn verdict(self, token: &[u8], prefix_length: usize) -> Option<bool> {
        let (body, stated) = match self {
            Self::Crc32Base62 => split_base62(token.get(prefix_length..)?)?,
            Self::Crc32Base62Whole => split_base62(token)?,
            Self::Crc32Base36 => split_number::<7>(token, 36)?,
            Self::Crc32Hex => split_number::<8>(token, 16)?,
            Self::Crc32HexReversed => {
                let (body, number) = split_number::<8>(token, 16)?;
                (body.strip_suffix(b"_")?, number.swap_bytes())
            }
            Self::Bech32 => return Some(bech32_residue(&token.to_ascii_lowercase())? == 1),
        };
        Some(crc32fast::hash(body) == stated)
    }
}

/// All but the last `DIGITS` characters, and the number that those spell.
fn split_number<const DIGITS: usize>(token: &[u8], radix: u32) -> Option<(&[u8], u32)> {
    let (body, digits) = token.split_last_chunk::<DIGITS>()?;
    Some((body, u32::from_str_radix(str::from_utf8(digits).ok()?, radix).ok()?))
}

fn split_base62(token: &[u8]) -> Option<(&[u8], u32)> {
    let (body, digits) = token.split_last_chunk::<6>()?;
    let append = |number: u32, &digit| number.checked_mul(62)?.checked_add(memchr::memchr(digit, BASE62)? as u32);
    Some((body, digits.iter().try_fold(0, append)?))
}

fn bech32_residue(token: &[u8]) -> Option<u32> {
    let separator = memchr::memrchr(b'1', token)?;
    let (label, data) = (&token[..separator], &token[separator + 1..]);
    let label = label.iter().map(|byte| byte >> 5).chain([0]).chain(label.iter().map(|byte| byte & 31));
    let residue = label.map(u32::from).fold(1, bech32_step);
    data.iter().try_fold(residue, |residue, &digit| Some(bech32_step(residue, memchr::memchr(digit, BECH32)? as u32)))
}

fn bech32_step(residue: u32, value: u32) -> u32 {
    let terms = BECH32_GENERATOR.iter().zip(25..).filter(|&(_, bit)| residue >> bit & 1 == 1);
    terms.fold((residue & 0x1ff_ffff) << 5 ^ value, |sum, (term, _)| sum ^ term)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The CRC-32 of `123456789` is the standard check value, 0xcbf43926. The Bech32 strings are those of BIP 173.
    #[test]
    fn known_values_hold_and_no_change_to_them_does() {
        for (checksum, prefix, rest) in [
            (Checksum::Crc32Base62, "x_", "1234567893jZRME"),
            (Checksum::Crc32Base62Whole, "123", "4567893jZRME"),
            (Checksum::Crc32Base36, "", "1234567891kl8mjq"),
            (Checksum::Crc32Hex, "", "123456789CBF43926"),
            (Checksum::Crc32HexReversed, "", "123456789_2639f4cb"),
            (Checksum::Bech32, "", "A12UEL5L"),
            (Checksum::Bech32, "", "abcdef1qpzry9x8gf2tvdw0s3jn54khce6mua7lmqqqxw"),
        ] {
            let token = [prefix, rest].concat().into_bytes();
            assert!(checksum.holds(&token, prefix.len()), "{checksum:?}");
            for at in prefix.len()..token.len() {
                let mut changed = token.clone();
                changed[at] ^= 1;
                assert!(!checksum.holds(&changed, prefix.len()), "{checksum:?} changed at {at}");
                assert!(!checksum.holds(&token[..at], prefix.len()), "{checksum:?} cut at {at}");
            }
        }
    }
}
