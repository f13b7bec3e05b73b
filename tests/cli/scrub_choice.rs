//! What a scrub erases only by the user's choice, and what it remembers afterwards.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::scrub::{password, scrub, token};
use crate::support::{Sandbox, Transcript};

/// A variable's name could be this too.
const DOUBTFUL: &str = "HeronLantern4821";

fn holds(path: &Path, value: &str) -> bool {
    fs::read_to_string(path).unwrap().contains(value)
}

fn with_doubtful(sandbox: &Sandbox, also: &str) -> PathBuf {
    let transcript = Transcript::new("/shop").shell("cat app.yml", &format!("password: {DOUBTFUL}\n"), 0);
    transcript.say(&format!("It is {DOUBTFUL}. {also}")).save(sandbox)
}

fn of_unknown_kind(sandbox: &Sandbox, secret: &str) -> PathBuf {
    sandbox.write("home/.claude/next-release/notes.txt", format!("use {secret}\n"))
}

fn fingerprint(entry: &Value) -> &str {
    entry["fingerprint"].as_str().unwrap()
}

fn erased(sandbox: &Sandbox) -> usize {
    sandbox.afterrun(&["secrets", "--json"]).json()["erased"].as_array().unwrap().len()
}

#[test]
fn a_doubtful_value_goes_only_by_its_fingerprint() {
    let (sandbox, secret) = (Sandbox::new(), token("a"));
    let path = with_doubtful(&sandbox, &secret);
    let run = scrub(&sandbox, &[]);
    run.exits(0).shows("1 doubtful value is left").shows("afterrun scrub --secret").hides("finds none").hides(DOUBTFUL);
    assert!(!holds(&path, &secret));
    for flags in [&[path.to_str().unwrap()][..], &["--delete-sessions"]] {
        scrub(&sandbox, flags).exits(0).shows("1 doubtful value is left");
    }
    assert!(holds(&path, DOUBTFUL));

    let report = scrub(&sandbox, &["--strict", "--json"]).exits(1).json();
    scrub(&sandbox, &["--secret", &fingerprint(&report["doubtful"][0])[..6]]).exits(0).shows("Erased 2 copies");
    assert!(!holds(&path, DOUBTFUL));
}

#[test]
fn a_file_of_an_unknown_kind_is_edited_only_if_it_or_its_secret_is_named() {
    for names_the_file in [true, false] {
        let (sandbox, secret) = (Sandbox::new(), token("a"));
        let (unknown, transcript) =
            (of_unknown_kind(&sandbox, &secret), Transcript::new("/shop").say(&secret).save(&sandbox));
        let run = scrub(&sandbox, &[]);
        run.exits(1).shows("NOT FINISHED").shows(&format!("afterrun scrub {}", unknown.display())).hides("finds none");
        for flags in [&["home/.claude"][..], &["--delete-sessions"]] {
            scrub(&sandbox, flags).exits(1).shows("unknown kind");
        }
        assert!(holds(&unknown, &secret) && !holds(&transcript, &secret));

        let report = scrub(&sandbox, &["--json"]).json();
        let by_secret = ["--secret", fingerprint(&report["secrets"][0])];
        let by_path = ["home/.claude/next-release/notes.txt"];
        scrub(&sandbox, if names_the_file { &by_path } else { &by_secret }).exits(0).shows("finds none");
        assert!(!holds(&unknown, &secret));
    }
}

#[test]
fn the_headline_names_what_stays_outside_the_choice() {
    let sandbox = Sandbox::new();
    let [one, _] = [(); 2].map(|()| Transcript::new("/shop").say(&token("a")).save(&sandbox));
    scrub(&sandbox, &[one.to_str().unwrap()]).exits(0).shows("1 file outside your selection").hides("finds none");

    Transcript::new("/shop").say(&token("b")).save(&sandbox);
    let report = sandbox.afterrun(&["scrub", "--json"]).json();
    let run = scrub(&sandbox, &["--secret", fingerprint(&report["secrets"][0])]);
    run.exits(0).shows("1 other secret stays").hides("finds none");
}

#[test]
fn a_sessions_secrets_go_from_the_shared_files_too_and_another_sessions_stay() {
    let (sandbox, [own, other]) = (Sandbox::new(), ["own", "other"].map(token));
    let [session, _] = [&own, &other].map(|secret| Transcript::new("/shop").prompt(secret).save(&sandbox));
    let lines = format!("{{\"display\":\"{own}\"}}\n{{\"display\":\"{other}\"}}\n");
    let prompts = sandbox.write("home/.claude/history.jsonl", lines);
    let run = scrub(&sandbox, &["--session", session.to_str().unwrap()]);
    run.exits(0).shows("other sessions share").hides("outside your selection");
    assert!(!holds(&session, &own) && !holds(&prompts, &own) && holds(&prompts, &other));
}

#[test]
fn the_copy_that_gives_a_password_away_stays_until_those_outside_the_selection_are_gone() {
    let (sandbox, secret) = (Sandbox::new(), password("a"));
    let telling = Transcript::new("/shop").shell("env", &format!("DB_PASSWORD={secret}\n"), 0).save(&sandbox);
    let bare = Transcript::new("/shop").say(&format!("Try {secret} there.")).save(&sandbox);
    scrub(&sandbox, &["--session", telling.to_str().unwrap()]).exits(1).shows("NOT FINISHED");
    assert!(holds(&bare, &secret));
    scrub(&sandbox, &[]).exits(0);
    assert!(!holds(&telling, &secret) && !holds(&bare, &secret));
}

#[test]
fn every_way_of_erasing_lists_the_secret_and_a_plan_does_not() {
    for flags in [&[][..], &["--delete-sessions"]] {
        let sandbox = Sandbox::new();
        let path = Transcript::new("/shop").say(&token("a")).save(&sandbox);
        sandbox.afterrun(&["scrub", path.to_str().unwrap(), "-o", "copy"]).exits(0);
        sandbox.afterrun(&[&["scrub"], flags].concat()).exits(1);
        assert!(!sandbox.path("state/afterrun/erased.json").exists());
        scrub(&sandbox, flags).exits(0);
        assert_eq!(erased(&sandbox), 1);
        scrub(&sandbox, flags).exits(0);
    }
}

#[cfg(unix)]
#[test]
fn at_a_terminal_it_asks_about_each() {
    use std::io::Write;

    use rustix::pty;

    for (answers, goes) in [("y\ny\nn\ny\n", [true, false]), ("n\ny\ny\n", [false, true]), ("y\ny\ny\nn\n", [false; 2])]
    {
        let (sandbox, secret) = (Sandbox::new(), token("a"));
        let (transcript, unknown) = (with_doubtful(&sandbox, ""), of_unknown_kind(&sandbox, &secret));
        let keyboard = pty::openpt(pty::OpenptFlags::RDWR | pty::OpenptFlags::NOCTTY).unwrap();
        pty::grantpt(&keyboard).and_then(|()| pty::unlockpt(&keyboard)).unwrap();
        let name = pty::ptsname(&keyboard, Vec::new()).unwrap().into_string().unwrap();
        let terminal = || fs::File::options().read(true).write(true).open(&name).unwrap();
        let (input, screen, mut keyboard) = (terminal(), terminal(), fs::File::from(keyboard));
        // The last is the end of input, so that a question too many is no wait.
        keyboard.write_all(format!("{answers}\u{4}").as_bytes()).unwrap();
        // On macOS a terminal holds little, and a writer waits until it is read.
        let mut shown = keyboard.try_clone().unwrap();
        std::thread::spawn(move || std::io::copy(&mut shown, &mut std::io::sink()));
        sandbox.program(&["scrub"]).stdin(input).stderr(screen).output().unwrap();
        assert_eq!([!holds(&transcript, DOUBTFUL), !holds(&unknown, &secret)], goes, "{answers:?}");
    }
}
