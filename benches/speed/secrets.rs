//! Cases for the search for secrets, on a generated home.

use std::fs::OpenOptions;
use std::io::Write;
use std::ops::Range;

use serde_json::json;

use crate::history::write_session;
use crate::measure::{Cost, Scoreboard, Trial, cost, costs};
use crate::support::{Sandbox, Transcript};

const SESSION_BYTES: usize = 700_000;
const IMAGE_BYTES: usize = 300_000;
const SECRETS_A_SESSION: usize = 2;
const ARGS: [&str; 2] = ["secrets", "--json"];

fn random(length: usize, seed: usize) -> String {
    let alphabet: Vec<char> = ('a'..='z').chain('A'..='Z').chain('0'..='9').collect();
    let mut state = seed as u64;
    let draw = |_| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        alphabet[(state >> 33) as usize % alphabet.len()]
    };
    (0..length).map(draw).collect()
}

/// Sessions of 1 MB. Each ends with an image, a token, and a password that is later used with no context.
fn write_sessions(sandbox: &Sandbox, numbers: Range<usize>) {
    let cwd = sandbox.path("shop");
    for number in numbers {
        // The same 400 secrets recur, so that a larger home differs in size alone.
        let (token, password) = (random(48, number % 200), random(24, 200 + number % 200));
        let source = json!({"type": "base64", "media_type": "image/png", "data": random(IMAGE_BYTES, 400 + number)});
        let ending = Transcript::new(&cwd)
            .add("user", json!([{"type": "image", "source": source}]))
            .shell("cat .env", &format!("DEBUG=1\nDB_PASSWORD={password}\nsk_live_{token}\n"), 0)
            .say(&format!("I logged in with {password} and it worked."));
        let mut file = OpenOptions::new().append(true).open(write_session(sandbox, &cwd, SESSION_BYTES)).unwrap();
        file.write_all(ending.text().as_bytes()).unwrap();
    }
}

fn our_cost(name: &str, sandbox: &Sandbox) -> Cost {
    cost(name, &mut sandbox.program(&ARGS)).unwrap()
}

pub fn scan(scoreboard: &mut Scoreboard) {
    let sandbox = Sandbox::new();
    write_session(&sandbox, &sandbox.path("shop"), 1);
    scoreboard.at_most("start-up seconds", our_cost("afterrun secrets, one short session", &sandbox).cpu_seconds, 0.02);

    write_sessions(&sandbox, 0..200);
    let flags = ["--no-validate", "--no-update-check", "--no-dedup", "-q", "-f", "jsonl"];
    let [ours, ripgrep, kingfisher] = costs([
        Trial::new("afterrun secrets, 200 MB", &mut sandbox.program(&ARGS)),
        Trial::new("rg -c", sandbox.command("rg").args(["-c", "-uuu", "-F", "sk_live_", "home/.claude"])),
        Trial::new("kingfisher", sandbox.command("kingfisher").args(["scan", "home/.claude"]).args(flags)),
    ]);
    let ours = ours.unwrap();
    for (what, peer, target) in [("CPU against rg", ripgrep, 6.0), ("CPU against Kingfisher", kingfisher, 0.2)] {
        if let Some(peer) = peer {
            scoreboard.at_most(what, ours.cpu_seconds / peer.cpu_seconds, target);
        }
    }

    write_sessions(&sandbox, 200..2000);
    let large = our_cost("afterrun secrets, 2 GB", &sandbox);
    scoreboard.at_most("CPU against 200 MB", large.cpu_seconds / ours.cpu_seconds, 12.0);
    scoreboard.at_most("peak MB", large.peak_megabytes, 150.0);
    let found = sandbox.afterrun(&ARGS).json()["secrets"].as_array().unwrap().len();
    assert!(found >= 200 * SECRETS_A_SESSION * 97 / 100, "only {found} secrets were found");
}
