//! Reads a file ahead of the plan, to count the copies that need care or cannot be erased.

use std::collections::BTreeMap;
use std::io;
use std::sync::{Mutex, PoisonError};

use super::finder::{ChosenFinder, Secrets, touches};
use super::obstacles::obstacle;
use crate::agents::{self, HistoryFile, Obstacle, SealedRows};
use crate::formats::sqlite::{self, DatabaseValue, Logins, ValueLocation};
use crate::secrets::erase;

/// The counts of copies in a file that a scrub cannot simply overwrite.
#[derive(Default)]
pub struct ProtectedCopies {
    pub in_signed_thinking: u64,
    /// How many copies each obstacle holds.
    pub untouchable: BTreeMap<Obstacle, u64>,
}

impl ProtectedCopies {
    pub fn of_file(file: &HistoryFile, finder: &ChosenFinder) -> io::Result<Self> {
        let survey = Mutex::new(Self::default());
        erase::copy(&file.path, &mut io::sink(), &|records| {
            survey.lock().unwrap_or_else(PoisonError::into_inner).add(file, records, None, finder);
            Vec::new()
        })?;
        Ok(survey.into_inner().unwrap_or_else(PoisonError::into_inner))
    }

    pub fn of_database(file: &HistoryFile, logins: Logins, finder: &ChosenFinder) -> io::Result<Self> {
        let (mut survey, mut last_row, mut sealed) = (Self::default(), None, None);
        sqlite::visit(&file.path, logins, &mut |DatabaseValue { place, content, .. }| {
            let (ValueLocation::Cell { table, row, .. }, mut value) = (place, Vec::new()) else { return };
            // The search has reported what cannot be read.
            let _ = content.read_to_end(&mut value);
            let this_row = Some((table.to_owned(), row));
            if last_row != this_row {
                last_row = this_row;
                let mut all = file.sealed_rows().iter();
                sealed = all.find(|it| it.table == table && value.starts_with(it.key_prefix.as_bytes()));
            }
            let value = erase::decompress(&value).ok().flatten().unwrap_or(value);
            survey.add(file, &value, sealed, finder);
        })?;
        Ok(survey)
    }

    fn add(&mut self, file: &HistoryFile, records: &[u8], sealed: Option<&SealedRows>, finder: &ChosenFinder) {
        let protected = agents::protected(Some(file), records);
        if sealed.is_none() && protected.opaque.is_empty() && protected.thinking.is_empty() {
            return;
        }
        for copy in finder.copies_in(records, &file.path, &Secrets::new()) {
            let is_opaque = protected.opaque.iter().any(|range| touches(&copy, range));
            let opaque =
                || obstacle("it stands in a signature or an encrypted block", "revoke it, or delete the session");
            match sealed.map(SealedRows::obstacle).or_else(|| is_opaque.then(opaque)) {
                Some(obstacle) => *self.untouchable.entry(obstacle).or_default() += 1,
                None => {
                    self.in_signed_thinking += u64::from(protected.thinking.iter().any(|it| touches(&copy, &it.text)))
                }
            }
        }
    }
}
