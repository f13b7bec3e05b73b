//! Who can read a file on Windows. Only its own access list counts, since every user may pass through a closed folder.

use super::modes::Readers;
use crate::base::host::system::SecurityDescriptor;

/// Everyone, and all users who are signed in, local, at the keyboard, on the network, of the domain or guests.
const ALL_USERS: [&str; 8] = ["WD", "AU", "BU", "IU", "NU", "DU", "BG", "AN"];
/// The system, its services and the administrators, who stand for root; then the owner, and packaged apps.
const NO_PERSON: [&str; 9] = ["SY", "LS", "NS", "BA", "LA", "DA", "CO", "OW", "AC"];
/// How the ids of services begin, and those of apps' sandboxes, which give nothing that the user has not.
const NO_PERSON_IDS: [&str; 2] = ["S-1-5-80-", "S-1-15-"];
/// The rights that include reading the content, as letters and as bits.
const READING: [&str; 5] = ["FA", "FR", "GA", "GR", "CC"];
const READING_BITS: u32 = 0x9000_0001;

pub fn readers(descriptor: &SecurityDescriptor) -> Readers {
    let Some((owner, list)) = descriptor.text.split_once("D:") else { return Readers::Unknown };
    if list.contains("NO_ACCESS_CONTROL") {
        return Readers::Everyone;
    }
    let is_harmless = |account: &str| {
        account == descriptor.ourselves
            || NO_PERSON.contains(&account)
            || NO_PERSON_IDS.iter().any(|start| account.starts_with(start))
    };
    // An owner can always change the list.
    let mut widest = if is_harmless(owner.trim_start_matches("O:")) { Readers::Closed } else { Readers::Unknown };
    let mut some_are_denied = false;
    for entry in list.split('(').skip(1) {
        let fields: Vec<_> = entry.trim_end_matches(')').split(';').collect();
        let [kind, flags, rights, _, _, account, ..] = fields[..] else { return widest.max(Readers::Unknown) };
        // `IO` marks an entry that is only handed down.
        if has_pair(flags, &["IO"]) || !includes_reading(rights) || is_harmless(account) {
            continue;
        }
        match kind {
            "D" => some_are_denied |= ALL_USERS.contains(&account),
            "A" if ALL_USERS.contains(&account) && !some_are_denied => return Readers::Everyone,
            _ => widest = Readers::Unknown,
        }
    }
    widest
}

fn includes_reading(rights: &str) -> bool {
    match rights.strip_prefix("0x") {
        Some(digits) => u32::from_str_radix(digits, 16).ok().is_none_or(|bits| bits & READING_BITS != 0),
        None => has_pair(rights, &READING),
    }
}

fn has_pair(letters: &str, wanted: &[&str]) -> bool {
    letters.as_bytes().chunks(2).any(|pair| wanted.iter().any(|it| it.as_bytes() == pair))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_list_that_lets_no_other_person_read_is_closed() {
        for (text, expected) in [
            ("O:MED:AI(A;ID;FA;;;SY)(A;ID;FA;;;BA)(A;ID;FA;;;ME)", Readers::Closed),
            ("O:BAD:P(A;;FA;;;ME)(A;;0x1200a9;;;S-1-15-3-7)(A;OICIIO;GR;;;BU)(A;;0x100020;;;WD)", Readers::Closed),
            ("O:MED:AI(A;ID;FA;;;BA)(A;ID;0x1200a9;;;BU)", Readers::Everyone),
            ("O:MED:(D;;FA;;;S-1-5-21-1-1002)(A;;FR;;;WD)", Readers::Everyone),
            ("O:WDD:NO_ACCESS_CONTROL", Readers::Everyone),
            ("O:MED:(A;;FA;;;ME)(A;;FR;;;S-1-5-21-1-1002)", Readers::Unknown),
            ("O:S-1-5-21-1-1002D:(A;;FA;;;ME)", Readers::Unknown),
            ("O:MED:(D;;FR;;;NU)(A;;FR;;;BU)", Readers::Unknown),
            ("O:MED:(XA;;FR;;;WD;(Member_of {SID(BA)}))", Readers::Unknown),
            ("O:ME", Readers::Unknown),
        ] {
            let ourselves = "S-1-5-21-1-1001".to_owned();
            assert_eq!(
                readers(&SecurityDescriptor { text: text.replace("ME", &ourselves), ourselves }),
                expected,
                "{text}"
            );
        }
    }
}
