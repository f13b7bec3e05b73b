use std::fs::{self, File};
use std::io::{Cursor, Read, Seek, SeekFrom};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::plan::{MAX_RECORD_LENGTH, STEP};
use super::*;
use crate::detect::Detector;
use crate::detect::tests::{expand, nested};

const KEY: &str = "-----BEGIN {private}-----\n{b64:64}\n{b64:64}\n{b64:64}\n{b64:64}\n{b64:64}\n{b64:64}\n{b64:24}\n\
    -----END {private}-----";
const SETTINGS: &[&str] = &[
    KEY,
    "ghp_{b62:36}",
    "Authorization: Bearer {b62:40}",
    "DB_PASSWORD=a1{b62:9}",
    "DB_PASSWORD=\"é1{b62:20}\" x",
    "postgres://app:{b62:20}%2F7@db.internal/shop",
    "{\"api_key\": \"{b62:32}\"}",
];

fn detected(text: &[u8]) -> Vec<Range<usize>> {
    Detector::built_in().scan(text).into_iter().flat_map(|finding| finding.ranges).collect()
}

fn each(value: &str) -> impl Fn(&[u8]) -> Vec<Range<usize>> + Sync {
    move |text| memchr::memmem::find_iter(text, value).map(|at| at..at + value.len()).collect()
}

fn erased(text: &str, find: &FindRanges) -> String {
    let mut bytes = text.as_bytes().to_vec();
    overwrite(&mut bytes, find);
    String::from_utf8(bytes).unwrap()
}

fn stored(content: impl AsRef<[u8]>) -> (tempfile::TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("history");
    fs::write(&path, content).unwrap();
    let long_ago = SystemTime::UNIX_EPOCH + Duration::new(1_700_000_000, 123_456_700);
    File::options().write(true).open(&path).unwrap().set_modified(long_ago).unwrap();
    (folder, path)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 200, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn only_the_secret_changes_and_nothing_is_found_again(
        template in select(SETTINGS), seed: u64, depth in 0..4_usize, is_encoded: bool,
    ) {
        let setting = format!("the settings are: {}\n", expand(template, seed));
        let before = nested(&if is_encoded { STANDARD.encode(&setting) } else { setting }, depth);
        let ranges = detected(before.as_bytes());
        prop_assume!(!ranges.is_empty());
        let after = erased(&before, &detected);

        prop_assert_eq!(after.len(), before.len());
        for (at, (old, new)) in before.bytes().zip(after.bytes()).enumerate() {
            let is_secret = ranges.iter().any(|range| range.contains(&at));
            prop_assert!(if is_secret { b"SCRUBEDX".contains(&new) } else { old == new }, "{after}");
        }
        let inner = |text: String, _| serde_json::from_str::<Value>(&text).unwrap()["text"].as_str().unwrap().into();
        let innermost = (0..depth).fold(after.clone(), inner);
        prop_assert!(innermost.starts_with("dGhl") || innermost.starts_with("the settings"));
        prop_assert!(detected(after.as_bytes()).is_empty(), "{after}");
        prop_assert_eq!(overwrite(&mut after.into_bytes(), &|_| ranges.clone()), 0);
    }

    #[test]
    fn no_range_breaks_a_record(ranges in prop::collection::vec((0..90_usize, 0..12_usize), 1..4), is_pretty: bool) {
        let record = json!({"text": "é \"a\"\n\\ \u{1b}", "n": [12, true]});
        let before = if is_pretty { format!("{record:#}") } else { format!("{record}\n{record}\n") };
        let after = erased(&before, &|_| ranges.iter().map(|&(start, length)| start..start + length).collect());
        let parsed = serde_json::Deserializer::from_str(&after).into_iter::<serde::de::IgnoredAny>();
        prop_assert_eq!(parsed.map(Result::unwrap).count(), if is_pretty { 1 } else { 2 });
    }
}

#[test]
fn the_marker_fits_any_length() {
    for (value, before, after) in [
        ("a", "=a;", "=X;"),
        ("abcdefg", "=abcdefg;", "=XXXXXXX;"),
        ("abcdefgh", "=abcdefgh;", "=SCRUBBED;"),
        ("abcdefghij", "=abcdefghij;", "=SCRUBBEDXX;"),
        ("ab\r\ncd", "ab\r\ncd", "XX\r\nXX"),
        ("4711", r#"{"pin": 4711, "as text": "4711"}"#, r#"{"pin": 9999, "as text": "XXXX"}"#),
        ("abc", r#"{"half a pair": "\ud83d abc"}"#, r#"{"half a pair": "\ud83d XXX"}"#),
    ] {
        assert_eq!(erased(before, &each(value)), after);
    }
}

#[test]
fn a_record_that_would_break_is_left_and_reported() {
    let (_folder, path) = stored("{\"cut\n{\"a\":\"pw\\\"\"}\n{\"b\":\"pw\\\\\"}\npw\\\n");
    assert!(copy(&path, &mut Vec::new(), &each("pw\\")).is_err());
    assert_eq!(in_file(&path, &each("pw\\")).unwrap_err().kind(), io::ErrorKind::InvalidData);
    assert_eq!(fs::read_to_string(&path).unwrap(), "{\"cut\n{\"a\":\"pw\\\"\"}\n{\"b\":\"pw\\\\\"}\nXXX\n");
}

#[test]
fn each_encoding_keeps_its_length_mode_and_time() {
    type Encode = fn(&str) -> Vec<u8>;
    let encodings: [Encode; 4] = [
        |text| text.into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
        |text| zstd::encode_all(text.as_bytes(), 1).unwrap(),
    ];
    let before = expand(&format!("é 😀 ghp_{{b62:36}} 語\n{KEY}\n"), 1);
    for encode in encodings {
        let ((folder, path), (_other, wanted)) = (stored(encode(&before)), stored(encode(&erased(&before, &detected))));
        let content = |path| fs::read(path).map(|bytes| zstd::decode_all(&*bytes).unwrap_or(bytes)).unwrap();
        let (old, mut shared) = (path.metadata().unwrap(), Vec::new());
        assert_eq!(copy(&path, &mut shared, &detected).unwrap(), 8);
        assert_eq!([in_file(&path, &detected).unwrap(), in_file(&path, &detected).unwrap()], [8, 0]);

        let new = path.metadata().unwrap();
        assert_eq!(content(&path), content(&wanted));
        assert_eq!(shared, content(&wanted));
        assert_eq!((new.modified().unwrap(), new.permissions()), (old.modified().unwrap(), old.permissions()));
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    }
}

#[test]
fn a_client_that_holds_the_file_open_loses_nothing() {
    let (_folder, path) = stored("one secret\n");
    let mut client = File::options().append(true).open(&path).unwrap();
    in_file(&path, &each("secret")).unwrap();
    client.write_all(b"two\n").unwrap();
    assert_eq!(fs::read_to_string(&path).unwrap(), "one XXXXXX\ntwo\n");
}

#[test]
fn a_key_is_erased_across_every_edge() {
    let key = expand(KEY, 2);
    for edge in [STEP, MAX_RECORD_LENGTH - STEP / 2, MAX_RECORD_LENGTH] {
        let around = |key: &str| format!("{}\n{key}\n{}", " ".repeat(edge - 200), " ".repeat(2 * STEP));
        let (_folder, path) = stored(around(&key));
        assert_eq!(in_file(&path, &detected).unwrap(), 7);
        assert!(fs::read_to_string(&path).unwrap() == around(&erased(&key, &detected)), "at {edge}");
    }
}

#[test]
fn the_search_sees_whole_records() {
    let record = |length| format!("{}\n", json!({"text": "secret ".repeat(length)}));
    let (_folder, path) = stored([10, STEP / 2, 10, STEP / 9, STEP / 9].map(record).concat());
    let find = |text: &[u8]| {
        assert!(text.starts_with(b"{") && text.ends_with(b"}\n"));
        each("secret")(text)
    };
    let mut shared = Vec::new();
    copy(&path, &mut shared, &find).unwrap();
    assert!(shared == fs::read_to_string(&path).unwrap().replace("secret", "XXXXXX").as_bytes());
}

#[test]
fn between_two_writes_each_key_is_whole_or_gone() {
    let keys = [1, 2, 3].map(|seed| nested(&expand(KEY, seed), 2));
    let mut file = Cursor::new(keys.join("\n").into_bytes());
    let edits = edit::at(file.get_ref(), detected(file.get_ref()));
    let mut left = Vec::new();
    for batch in in_place::batches(&edits) {
        in_place::write_at_once(&mut file, batch).unwrap();
        left.push(detected(file.get_ref()).len());
    }
    assert_eq!(left, [14, 7, 0]);
}

#[test]
fn a_write_that_runs_out_of_room_is_undone() {
    struct Cramped(Cursor<Vec<u8>>);
    impl Write for Cramped {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0.write(&bytes[..bytes.len().min(3)])
        }
        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    impl Read for Cramped {
        fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
            self.0.read(bytes)
        }
    }
    impl Seek for Cramped {
        fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
            self.0.seek(to)
        }
    }
    let text = b"one secret";
    let mut file = Cramped(Cursor::new(text.into()));
    let error = in_place::write_at_once(&mut file, &edit::at(text, each("secret")(text))).unwrap_err();
    assert_eq!((error.kind(), file.0.get_ref().as_slice()), (io::ErrorKind::StorageFull, &text[..]));
}

#[test]
fn the_draft_of_a_killed_run_is_removed() {
    let (folder, path) = stored(zstd::encode_all(&b"one secret"[..], 1).unwrap());
    fs::write(compressed::draft_of(&path), b"\x28\xb5").unwrap();
    assert_eq!((in_file(&path, &each("secret")).unwrap(), folder.path().read_dir().unwrap().count()), (1, 1));
}

#[test]
fn a_damaged_stream_is_left_alone() {
    let mut packed = zstd::encode_all(expand("secret {b62:300000}", 1).as_bytes(), 1).unwrap();
    packed.truncate(packed.len() - 9);
    let (folder, path) = stored(&packed);
    assert!(in_file(&path, &each("secret")).is_err());
    assert_eq!((fs::read(&path).unwrap(), folder.path().read_dir().unwrap().count()), (packed, 1));
}

#[test]
fn a_file_that_changes_meanwhile_is_left_alone() {
    let (_folder, path) = stored("one secret\n");
    let find = |text: &[u8]| {
        fs::write(&path, "quite another\n").unwrap();
        each("secret")(text)
    };
    assert!(in_file(&path, &find).unwrap_err().to_string().contains("changing"));
    assert_eq!(fs::read_to_string(&path).unwrap(), "quite another\n");
}

#[test]
#[cfg(unix)]
fn links_locks_and_read_only_files_are_refused() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let (folder, path) = stored("one secret\n");
    let refuses = |name: &Path, reason: &str| {
        assert!(in_file(name, &each("secret")).unwrap_err().to_string().contains(reason), "{reason}");
        assert_eq!(fs::read_to_string(&path).unwrap(), "one secret\n");
    };
    symlink(&path, folder.path().join("soft")).unwrap();
    refuses(&folder.path().join("soft"), "symbolic link");
    let other_scrub = LockedFile::open(&path).unwrap();
    refuses(&path, "locked");
    drop(other_scrub);
    fs::set_permissions(&path, fs::Permissions::from_mode(0o400)).unwrap();
    refuses(&path, "read-only");
}

#[test]
fn a_clients_login_stays_though_the_same_value_is_erased_beside_it() {
    let (folder, path) = stored(r#"{"api_key": "hunter2hunter2", "note": "hunter2hunter2"}"#);
    let state = folder.path().join("base_state.json");
    fs::rename(path, &state).unwrap();
    assert_eq!(in_file(&state, &each("hunter2hunter2")).unwrap(), 1);
    assert!(fs::read_to_string(state).unwrap().starts_with(r#"{"api_key": "hunter2hunter2", "note": "SCRUBBED"#));
}
