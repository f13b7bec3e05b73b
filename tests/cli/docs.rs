//! The manual's examples run, its links lead somewhere, and its picture is the demo's real output.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;
use walkdir::WalkDir;

use crate::support::{Run, Sandbox, Transcript};

pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The Markdown files at the project's root and under `docs`.
pub fn pages() -> Vec<PathBuf> {
    let entries = WalkDir::new(project("")).max_depth(1).into_iter().chain(WalkDir::new(project("docs")));
    let paths = entries.map(|entry| entry.unwrap().into_path());
    paths.filter(|path| path.extension().is_some_and(|it| it == "md")).collect()
}

fn blocks(text: &str, language: &str) -> Vec<String> {
    let block = Regex::new(&format!("(?s)```{language}\n(.*?)```")).unwrap();
    block.captures_iter(text).map(|found| found[1].to_owned()).collect()
}

/// Each page's examples run in order, in a project with a session, a secret, a skill and work at risk.
#[test]
#[cfg_attr(windows, ignore = "the examples are written for sh")]
fn every_example_runs() {
    let mut ran = 0;
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        // Signing needs OpenSSH, and is in the services suite.
        let is_ours =
            |line: &&str| (line.starts_with("afterrun") || line.contains("$(afterrun")) && !line.contains("sign");
        let lines: Vec<_> =
            blocks(&text, "sh").iter().flat_map(|block| block.lines().filter(is_ours)).map(str::to_owned).collect();
        let settings = blocks(&text, "toml").into_iter().next().filter(|_| page.ends_with("settings.md"));
        if lines.is_empty() && settings.is_none() {
            continue;
        }
        let sandbox = Sandbox::new();
        let repo = sandbox.pushed("home/code/shop");
        settings.map(|text| sandbox.write("home/.config/afterrun/config.toml", text));
        repo.afterrun(&["save", "--push", "--yes"]).exits(0);
        let rescue = repo.git(&["ls-remote", "origin", "refs/rescue/*"]).split('\t').nth(1).unwrap().to_owned();
        repo.commit("a", "a");
        repo.afterrun(&["save", "-o", "work.bundle"]).exits(0);
        ["api/a", "web/a", "logs/a", "chat.jsonl"].iter().for_each(|name| _ = repo.write(name, "text"));
        sandbox.write("home/.claude/skills/s/SKILL.md", "Read ~/.claude/projects.");
        let session = Transcript::new(&repo.path)
            .shell("env", &format!("dop_v1_{}", "3f9c1b7e5a2d8046".repeat(4)), 0)
            .say("Done.");
        let transcript = session.save(&sandbox);
        repo.afterrun(&["claims"]).exits(0);
        let field = |command: &str, pointer| {
            repo.afterrun(&[command, "--json"]).json().pointer(pointer).unwrap().as_str().unwrap().to_owned()
        };
        let values = [
            ("7f3a", session.id.clone()),
            ("3c1e9aa", repo.git(&["rev-parse", "HEAD"])),
            ("FINGERPRINT", field("secrets", "/secrets/0/fingerprint")),
            ("HASH", field("exposure", "/extensions/0/hash")),
            ("TRANSCRIPT", transcript.display().to_string()),
            ("URL#refs/rescue/NAME", format!("origin#{rescue}")),
            ("pytest", "true".to_owned()),
        ];
        let program = Path::new(env!("CARGO_BIN_EXE_afterrun")).parent().unwrap();
        for line in lines {
            let line = values.iter().fold(line, |line, (name, value)| line.replace(name, value));
            let script = format!("PATH={}:$PATH; rm -rf app; {line}", program.display());
            let run = Run::of(sandbox.command("sh").current_dir(&repo.path).args(["-c", &script]));
            assert!(matches!(run.status, 0 | 1 | 3), "{}: {line}\n{}", page.display(), run.stderr);
            ran += 1;
        }
    }
    assert!(ran > 30, "{ran}");
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let link = Regex::new(r"\]\(([^):#]*)(?:#([^)]*))?\)").unwrap();
    for page in pages() {
        for found in link.captures_iter(&fs::read_to_string(&page).unwrap()) {
            let target = if found[1].is_empty() { page.clone() } else { page.with_file_name(&found[1]) };
            assert!(target.exists(), "{}: {}", page.display(), &found[0]);
            let anchor = |line: &str| {
                line.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-").replace(['`', ',', '\'', '?'], "")
            };
            let has = |name: regex::Match| {
                fs::read_to_string(&target)
                    .unwrap()
                    .lines()
                    .any(|line| line.starts_with('#') && anchor(line) == name.as_str())
            };
            assert!(found.get(2).is_none_or(has), "{}: {}", page.display(), &found[0]);
        }
    }
}

/// The commands that `afterrun --help` lists.
fn commands() -> BTreeSet<String> {
    let help = Sandbox::new().afterrun(&["--help"]).stdout;
    let row = Regex::new(r"(?m)^  ([a-z]+)  ").unwrap();
    let commands: BTreeSet<_> = row.captures_iter(&help).map(|found| found[1].to_owned()).collect();
    assert!(commands.contains("work"), "no commands in\n{help}");
    commands
}

#[test]
fn the_architecture_page_gives_each_commands_folder() {
    let page = fs::read_to_string(project("docs/architecture.md")).unwrap();
    let row = Regex::new(r"(?m)^\| `afterrun (\w+)` \| `src/").unwrap();
    let listed: BTreeSet<_> = row.captures_iter(&page).map(|found| found[1].to_owned()).collect();
    assert_eq!(listed, commands());
}

#[test]
fn the_architecture_page_describes_each_room() {
    let page = fs::read_to_string(project("docs/architecture.md")).unwrap();
    for entry in project("src").read_dir().unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        assert!(page.contains(&format!("`src/{name}`")), "docs/architecture.md does not name `src/{name}`");
    }
}

#[test]
fn every_source_path_in_the_manual_exists() {
    let path = Regex::new(r"`((?:src|tests|benches|fuzz)/[a-z0-9_./-]*)`").unwrap();
    let screen = Regex::new("(?s)```console\n.*?```").unwrap();
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        for found in path.captures_iter(&screen.replace_all(&text, "")) {
            assert!(project(&found[1]).exists(), "{}: {}", page.display(), &found[0]);
        }
    }
}
