//! What `afterrun scrub` erases from files, what it leaves, and what it says.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::{Run, Sandbox, Transcript};

/// Recognisable by its shape.
pub fn token(seed: &str) -> String {
    format!("dop_v1_{}", Sha256::digest(seed).iter().map(|byte| format!("{byte:02x}")).collect::<String>())
}

/// Recognisable only where it is assigned.
pub fn password(seed: &str) -> String {
    STANDARD.encode(Sha256::digest(seed)).replace(['+', '/'], "7")[..36].to_owned()
}

pub fn scrub(sandbox: &Sandbox, flags: &[&str]) -> Run {
    sandbox.afterrun(&[&["scrub", "--yes"], flags].concat())
}

fn marker(value: &str) -> String {
    format!("{:X<1$}", "SCRUBBED", value.len())
}

fn read(path: &Path) -> String {
    fs::read_to_string(path).unwrap()
}

fn session(sandbox: &Sandbox) -> Transcript {
    Transcript::new(sandbox.path("shop"))
}

fn session_with(sandbox: &Sandbox, secret: &str) -> PathBuf {
    session(sandbox).shell("doctl auth token", secret, 0).save(sandbox)
}

fn make_old(path: &Path) -> SystemTime {
    let time = SystemTime::UNIX_EPOCH + Duration::from_secs(1_500_000_000);
    File::options().write(true).open(path).unwrap().set_modified(time).unwrap();
    time
}

#[test]
fn without_consent_it_shows_the_plan_and_changes_nothing() {
    let (sandbox, secret) = (Sandbox::new(), token("a"));
    let path = session_with(&sandbox, &secret);
    let run = sandbox.afterrun(&["scrub"]);
    run.exits(1).shows("erase 1 copy in 1 file").shows("does not revoke").shows("backups").shows("--yes");
    run.shows(path.file_name().unwrap().to_str().unwrap()).hides(&secret);
    assert_eq!(sandbox.afterrun(&["scrub", "--json"]).json()["applied"], false);
    assert!(read(&path).contains(&secret));
}

#[test]
fn only_the_secret_changes_and_a_second_scrub_changes_nothing() {
    let (sandbox, secret) = (Sandbox::new(), token("a"));
    let path = session_with(&sandbox, &secret);
    let own = [".env", "../home/.claude/.credentials.json"].map(|it| sandbox.write(format!("shop/{it}"), &secret));
    let (wanted, time) = (read(&path).replace(&secret, &marker(&secret)), make_old(&path));
    for headline in ["A second search finds none", "Nothing to erase"] {
        scrub(&sandbox, &[]).exits(0).shows(headline).hides(&secret);
        assert_eq!((read(&path), path.metadata().unwrap().modified().unwrap()), (wanted.clone(), time));
    }
    assert_eq!(own.map(|path| read(&path)), [secret.as_str(); 2]);
    assert_eq!(sandbox.afterrun(&["secrets", "--json"]).json()["secrets"], serde_json::json!([]));
}

#[test]
fn encoded_cut_off_wrapped_and_lower_cased_copies_go_too() {
    let (sandbox, secret) = (Sandbox::new(), password("a"));
    let encoded = ["", "a:", "bob:"].map(|user| STANDARD.encode(format!("{user}{secret}")));
    let copies = [
        format!("DB_PASSWORD={secret}"),
        secret.to_lowercase(),
        format!("{}...", &secret[..24]),
        format!("{}\n{}", &secret[..18], &secret[18..]),
        format!("{}\u{1b}[0m{}", &secret[..18], &secret[18..]),
    ];
    let transcript = copies.iter().chain(&encoded).fold(session(&sandbox), |it, copy| it.shell("cat log", copy, 0));
    let path = transcript.save(&sandbox);
    scrub(&sandbox, &[]).exits(0);

    let text = read(&path);
    let pieces = [&secret[2..12], &secret[22..32]].into_iter().chain(encoded.iter().map(|it| &it[12..28]));
    assert_eq!(pieces.filter(|piece| text.to_lowercase().contains(&piece.to_lowercase())).count(), 0, "{text}");
    assert_eq!(text.len(), transcript.text().len());
    assert!(text.lines().all(|line| serde_json::from_str::<Value>(line).is_ok()));
}

#[test]
fn signed_thinking_is_withdrawn_and_erased_unless_it_is_kept() {
    let (sandbox, secret) = (Sandbox::new(), token("a"));
    let transcript = session(&sandbox).think("msg_1", "Let me look.").think("msg_2", &format!("It is {secret}."));
    let path = transcript.say(&secret).save(&sandbox);
    let wanted = read(&path).replace(&secret, &marker(&secret)).replace("msg_2", "off_2");
    sandbox.afterrun(&["scrub"]).shows("in signed thinking").shows("--keep-signed-thinking");

    scrub(&sandbox, &["--keep-signed-thinking"]).exits(1).shows("you chose to keep");
    assert_eq!((read(&path).matches(&secret).count(), read(&path).contains("msg_2")), (1, true));
    scrub(&sandbox, &[]).exits(0);
    assert_eq!(read(&path), wanted);
}

#[test]
fn a_value_that_is_left_with_nothing_to_mark_it_is_pointed_out() {
    let (sandbox, secret) = (Sandbox::new(), password("a"));
    session(&sandbox).shell("env", &format!("DB_PASSWORD={secret}"), 0).think("msg_1", &secret).save(&sandbox);
    scrub(&sandbox, &["--keep-signed-thinking"]).exits(1).shows("a later search may miss it");
}

#[test]
fn a_signature_is_never_touched() {
    let (sandbox, secret) = (Sandbox::new(), token("a"));
    let block = json!([{"type": "redacted_thinking", "data": secret}]);
    let path = session(&sandbox).say(&secret).add("assistant", block.clone()).save(&sandbox);
    scrub(&sandbox, &[]).exits(1).shows("signature or an encrypted block");
    assert_eq!((read(&path).matches(&secret).count(), read(&path).contains(&block.to_string())), (1, true));
}

#[test]
fn pre_edit_copies_are_named_and_erased_unless_they_are_kept() {
    let (sandbox, secret) = (Sandbox::new(), token("a"));
    let transcript = session(&sandbox).say(&secret);
    let copy = sandbox.write(format!("home/.claude/file-history/{}/0a1b@v1", transcript.id), &secret);
    let path = transcript.save(&sandbox);
    sandbox.afterrun(&["scrub"]).shows("rewind").shows("--keep-pre-edit-copies");
    scrub(&sandbox, &["--keep-pre-edit-copies"]).exits(1);
    assert_eq!((read(&copy), read(&path).contains(&secret)), (secret.clone(), false));
    scrub(&sandbox, &[]).exits(0);
    assert_eq!(read(&copy), marker(&secret));
}

#[test]
fn it_selects_by_fingerprint_agent_session_and_age() {
    let sandbox = Sandbox::new();
    let secrets = ["fingerprint", "agent", "session", "age", "none"].map(token);
    let mut paths = vec![session_with(&sandbox, &secrets[0])];
    let fingerprint = sandbox.afterrun(&["secrets", "--json"]).json()["secrets"][0]["fingerprint"].clone();
    paths.push(sandbox.write("home/.codex/history.jsonl", json!({"text": secrets[1]}).to_string()));
    paths.extend(secrets[2..].iter().map(|secret| session_with(&sandbox, secret)));
    make_old(&paths[3]);
    let selections = [
        ["--secret", fingerprint.as_str().unwrap()],
        ["--agent", "codex"],
        ["--session", paths[2].file_stem().unwrap().to_str().unwrap()],
        ["--older-than", "30d"],
    ];
    for (done, flags) in selections.iter().enumerate() {
        scrub(&sandbox, flags).exits(0);
        let erased: Vec<_> = paths.iter().map(|path| read(path).contains("SCRUBBED")).collect();
        assert_eq!(erased, Vec::from_iter((0..paths.len()).map(|index| index <= done)), "{flags:?}");
    }
}

#[test]
fn a_file_of_the_users_own_is_left_even_when_it_is_named() {
    let (sandbox, line) = (Sandbox::new(), format!("TOKEN={}\n", token("a")));
    let path = sandbox.write("shop/.env", &line);
    scrub(&sandbox, &["shop"]).exits(1).shows("not an agent's history");
    assert_eq!(read(&path), line);
}

#[test]
fn a_live_session_is_left_but_a_crashed_one_is_not() {
    let (sandbox, secret) = (Sandbox::new(), token("a"));
    let transcript = session(&sandbox).say(&secret);
    let path = transcript.save(&sandbox);
    let mut client = sandbox.command("git").args(["stripspace"]).stdin(std::process::Stdio::piped()).spawn().unwrap();
    let marker = json!({"pid": client.id(), "sessionId": transcript.id});
    sandbox.write(format!("home/.claude/sessions/{}.json", client.id()), marker.to_string());
    scrub(&sandbox, &[]).exits(1).shows("is live");
    assert!(read(&path).contains(&secret));
    client.wait().unwrap();
    scrub(&sandbox, &[]).exits(0);
    assert!(!read(&path).contains(&secret));
}

#[test]
fn a_copy_for_sharing_is_clean_and_the_original_stays() {
    let (sandbox, secret) = (Sandbox::new(), password("a"));
    session_with(&sandbox, &format!("DB_PASSWORD={secret}"));
    let path = session(&sandbox).say(&format!("I tried {secret} first.")).save(&sandbox);
    let (original, name) = (read(&path), path.to_str().unwrap());
    sandbox.afterrun(&["scrub", name, "-o", "copy.jsonl"]).exits(0).hides(&secret);
    assert_eq!(read(&sandbox.path("copy.jsonl")), original.replace(&secret, &marker(&secret)));
    sandbox.afterrun(&["scrub", name, "-o", "copy.jsonl"]).exits(2).shows("exists");
    scrub(&sandbox, &[name, "-o", name]).exits(2).shows("is the original");
    assert_eq!(read(&path), original);
}

#[test]
fn utf16_among_other_text_is_found_and_erased() {
    let (sandbox, token, password) = (Sandbox::new(), token("wide"), password("wide"));
    let wide = |text: &str| text.chars().flat_map(|letter| [letter, '\0']).collect::<String>();
    let printed = wide(&format!("DO_TOKEN={token}\r\nlogged in with {password}\r\n"));
    let transcript =
        session(&sandbox).prompt(&format!("DB_PASSWORD={password}")).shell("cat .env", &printed, 0).save(&sandbox);
    let log = |value: &str| format!("DB_PASSWORD={password}\n{}", wide(&format!("logged in with {value}\r\n")));
    let (original, copy) = (sandbox.write("app.log", log(&password)), sandbox.path("copy.log"));

    sandbox.afterrun(&["secrets"]).exits(1).shows("DigitalOcean");
    scrub(&sandbox, &[]).exits(0);
    let [for_token, for_password] = [&token, &password].map(|value| "X".repeat(value.len()));
    let erased = json!(wide(&format!("DO_TOKEN={for_token}\r\nlogged in with {for_password}\r\n"))).to_string();
    assert!(read(&transcript).contains(&erased), "{}", read(&transcript));
    scrub(&sandbox, &[original.to_str().unwrap(), "-o", copy.to_str().unwrap()]).exits(0);
    assert_eq!(read(&copy), log(&for_password).replace(&password, &marker(&password)));
}

#[test]
fn what_was_appended_to_a_utf16_file_is_erased_too() {
    let sandbox = Sandbox::new();
    let wide = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let log = |[first, plain, shifted]: [String; 3]| {
        [wide(&format!("\u{feff}{first}\r\n")), format!(" {plain}\n").into(), wide(&format!("{shifted}\r\n"))].concat()
    };
    let tokens = ["first", "plain", "shifted"].map(token);
    let (erased, crossed_out) = (marker(&tokens[0]), "X".repeat(tokens[0].len()));
    let path = sandbox.write("home/.claude/debug/latest.txt", log(tokens));
    assert_eq!(sandbox.afterrun(&["secrets", "--json"]).json()["secrets"].as_array().unwrap().len(), 3);
    scrub(&sandbox, &[]).exits(0).shows("3 copies");
    assert_eq!(fs::read(path).unwrap(), log([erased.clone(), erased, crossed_out]));
}
