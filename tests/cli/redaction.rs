//! No format of any report shows a secret of the session.

use crate::support::{Run, Sandbox, Transcript};

const FORMATS: [&str; 4] = ["text", "json", "markdown", "html"];

/// Random-looking letters and digits, made at run time so that the repository holds no key.
fn generated(length: usize) -> String {
    let alphabet: Vec<char> = ('0'..='9').chain('A'..='Z').chain('a'..='z').collect();
    (0..length).map(|index| alphabet[(index * index * 7 + index * 23 + length) % alphabet.len()]).collect()
}

fn show(sandbox: &Sandbox, transcript: &Transcript, format: &str) -> Run {
    let path = transcript.save(sandbox);
    sandbox.afterrun(&["sessions", path.to_str().unwrap(), "--format", format])
}

#[test]
fn commands_show_no_token_or_password() {
    let (sandbox, token, password) = (Sandbox::new(), generated(36), generated(18));
    let transcript = Transcript::new(sandbox.path("shop"))
        .shell(&format!("GH_TOKEN=ghp_{token} gh pr list"), "", 0)
        .shell(&format!("psql postgres://app:{password}@db/shop"), "", 0);
    for format in FORMATS {
        show(&sandbox, &transcript, format).exits(0).shows("gh pr list").hides(&token[..12]).hides(&password);
    }
}

#[test]
fn a_value_that_later_output_gives_away_is_masked_in_earlier_commands_and_prose() {
    let (sandbox, value) = (Sandbox::new(), generated(24));
    let transcript = Transcript::new(sandbox.path("shop"))
        .say(&format!("I will connect with {value} now."))
        .shell(&format!("./connect {value} --retry 3"), "ok", 0)
        .shell("cat .env", &format!("PORT=8080\nSESSION_SECRET={value}\n"), 0);
    for format in FORMATS {
        show(&sandbox, &transcript, format).exits(0).shows("retry 3").hides(&value);
    }
}

#[test]
fn an_error_shows_no_secret_of_the_environment() {
    let (sandbox, value) = (Sandbox::new(), generated(24));
    let run = Run::of(sandbox.program(&["sessions", &value]).env("DEPLOY_TOKEN", &value));
    run.exits(2).shows("[redacted]").hides(&value);
}

#[test]
fn no_error_shows_a_value_of_the_env_file() {
    let (sandbox, value) = (Sandbox::new(), generated(24));
    sandbox.write(".env", format!("DB_PASSWORD={value}\n"));
    for args in [&[&*value][..], &["secrets", &value], &["scrub", &value], &["work", "--format", &value]] {
        sandbox.afterrun(args).exits(2).shows("[redacted]").hides(&value);
    }
}
