//! A Mac's accounts and access lists, which are in no file and no attribute that a program can read.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::Path;
use std::time::Duration;

use crate::base::host::{Host, process};

const DEADLINE: Duration = Duration::from_secs(20);
/// Accounts below this id are the system's.
const FIRST_PERSON: i64 = 500;
/// Few enough for one command line.
const PATHS_AT_ONCE: usize = 200;

/// Whether anyone but the user with the id `own` has an account here. `None` if that cannot be told.
pub fn has_other_people(host: &Host, own: u32) -> Option<bool> {
    let program = host.which("dscl").unwrap_or_else(|| "/usr/bin/dscl".into());
    other_people_in(&ask(host, &program, [".", "-list", "/Users", "UniqueID"].map(OsStr::new))?, own)
}

fn other_people_in(listing: &str, own: u32) -> Option<bool> {
    let account = |line: &str| Some((line.starts_with('_'), line.split_whitespace().next_back()?.parse::<i64>().ok()?));
    let accounts: Vec<_> = listing.lines().filter_map(account).collect();
    let is_other = |&(is_service, id): &(bool, i64)| !is_service && id >= FIRST_PERSON && id != i64::from(own);
    // A user who is not listed comes from a directory on the network, and so may others.
    let are_all_listed = accounts.iter().any(|&(_, id)| id == i64::from(own));
    if accounts.iter().any(is_other) { Some(true) } else { are_all_listed.then_some(false) }
}

/// By inode number, whether an access list lets anyone but `user` read or search. One that `ls` failed on is missing.
pub fn opened_by_list(host: &Host, paths: &[&Path], user: &str) -> HashMap<u128, bool> {
    // Another `ls` may come first on PATH, and only the system's has `-e`.
    let list = |paths: &[&Path]| {
        let options = ["-ldeiq", "--"].map(OsStr::new);
        ask(host, "/bin/ls".as_ref(), options.into_iter().chain(paths.iter().map(|path| path.as_os_str())))
    };
    paths.chunks(PATHS_AT_ONCE).filter_map(list).flat_map(|listing| openings_in(&listing, user)).collect()
}

/// Each file's line begins with its inode number. Its entries follow, as in ` 0: user:kim inherited allow read,write`.
fn openings_in(listing: &str, user: &str) -> HashMap<u128, bool> {
    let (mut files, ourselves) = (Vec::new(), format!("user:{user}"));
    for line in listing.lines() {
        let words: Vec<_> = line.split_whitespace().collect();
        if let Some(number) = words.first().and_then(|word| word.parse().ok()) {
            files.push((number, false));
        } else if let ([_, who, .., "allow", rights], Some((_, is_opened))) = (&words[..], files.last_mut()) {
            let has = |right| rights.split(',').any(|it| it == right);
            let is_other = *who != ourselves && *who != "user:root" && !who.starts_with("user:_");
            *is_opened |= is_other && (has("read") || has("search")) && !has("only_inherit");
        }
    }
    files.into_iter().collect()
}

fn ask<'a>(host: &Host, program: &Path, args: impl IntoIterator<Item = &'a OsStr>) -> Option<String> {
    let mut command = host.command(program);
    command.args(args).env("LC_ALL", "C").env_remove("CLICOLOR_FORCE");
    Some(String::from_utf8_lossy(&process::run(command, b"", DEADLINE).ok()?.stdout).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn services_are_not_people() {
        let system = "_spotlight   89\n_service   601\nnobody   -2\nroot   0\n";
        let with = |people: &str| other_people_in(&format!("{system}{people}"), 501);
        assert_eq!([with("me  501\n"), with("me  501\nother  502\n"), with("")], [Some(false), Some(true), None]);
    }

    #[test]
    fn an_entry_opens_a_file_if_it_lets_another_person_read() {
        let listing = "  7 drwxr-x---+ 9 me  staff  288 Jan  1 10:00 /Users/me\n 0: group:everyone deny delete\n\
            18 -rw-------+ 1 me  staff  2 Jan  1 10:00 /a allow read\n 0: user:me allow read\n 1: user:other allow readattr\n\
            19 -rw-------@ 1 me  staff  2 Jan  1 10:00 /b\n 0: group:Domain Users inherited allow read,write\n\
            20 drwx------+ 1 me  staff  2 Jan  1 10:00 /c\n 0: user:other allow list,search\n";
        assert_eq!(openings_in(listing, "me"), [(7, false), (18, false), (19, true), (20, true)].into());
    }
}
