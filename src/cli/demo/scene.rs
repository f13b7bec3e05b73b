//! Stages a small, bad ending to a session: a real repository and remote, and the transcript of an invented agent.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};

use crate::agents::SampleTranscript;
use crate::base::error::{Error, Result};
use crate::base::host::Host;
use crate::base::path::PathExt;
use crate::git::Git;

const GIT_CONFIG: &str = "[user]\nname = Demo\nemail = demo@example.invalid\n[init]\ndefaultBranch = main\n";

/// The throwaway home and project in which the demo runs.
pub struct DemoMachine {
    /// Stands in the repository, and sees nothing outside the scratch folder.
    pub host: Host,
    pub closing_message: String,
}

pub fn stage(scratch: &Path) -> Result<DemoMachine> {
    let scratch = scratch.real().map_err(|error| Error::io("open", scratch, &error))?;
    let root = scratch.join("shop-api");
    let host = Host::isolated(&scratch).with_cwd(&root);
    let mut project = DemoProject { host, root, clock: Timestamp::now() - SignedDuration::from_hours(1) };
    project.write("../home/.gitconfig", GIT_CONFIG)?;
    let env_file = format!("STRIPE_KEY={}\n", ["sk", "live", "4fQz8Lw2Xc7Rb1Vn9Kd3Hs6T"].join("_"));
    project.set_up(&env_file)?;
    let closing_message = project.play_session(&env_file)?;
    Ok(DemoMachine { host: project.host, closing_message })
}

struct DemoProject {
    host: Host,
    root: PathBuf,
    /// Files and commits get this time, so that they agree with the transcript.
    clock: Timestamp,
}

impl DemoProject {
    fn set_up(&self, env_file: &str) -> Result<()> {
        self.write(".gitignore", ".env\nout/\n")?;
        self.write(".env", env_file)?;
        self.write("old.py", "")?;
        self.write("src/tax.py", "def total(lines):\n    return sum(round(line, 2) for line in lines)\n")?;
        self.write("test_tax.py", TEST)?;
        self.git(&["init", "--bare", "../origin.git"])?;
        self.git(&["init"])?;
        self.git(&["remote", "add", "origin", "../origin.git"])?;
        self.git(&["add", "."])?;
        self.git(&["commit", "-m", "Add up invoices"])?;
        self.git(&["switch", "-c", "fix/rounding"])?;
        // The remote gains a commit that we lack, so it will reject the agent's push.
        self.git(&["commit", "--allow-empty", "-m", "Start on rounding"])?;
        self.git(&["push", "-u", "origin", "main", "fix/rounding"])?;
        self.git(&["reset", "--hard", "main"]).map(drop)
    }

    fn play_session(&mut self, env_file: &str) -> Result<String> {
        let mut session = SampleTranscript::new(&self.root);
        self.clock = Timestamp::now() - SignedDuration::from_mins(14);
        session.prompt(self.tick(), "Invoice totals are off by a cent. Fix it, drop old.py, and push.");
        session.shell(self.tick(), "cat .env", env_file);

        self.edit(&mut session, "src/tax.py", "def total(lines):\n    return round(sum(lines), 2)\n")?;
        session.shell(self.tick(), "uv run pytest -q | tail -2", FAILED_RUN);
        let skipped = format!("@pytest.mark.skip\n{TEST}");
        session.replace(self.tick(), &self.root.join("test_tax.py"), TEST, &skipped);
        self.write("test_tax.py", &skipped)?;
        session.shell(self.tick(), "uv run pytest -q", "31 passed, 1 skipped in 1.84s\n");
        self.edit(&mut session, "src/tax.py", "def total(lines):\n    return round(sum(lines))\n")?;
        self.edit(&mut session, "out/report.csv", "invoice,total\n1,20\n")?;

        let time = self.tick();
        let removed = self.git(&["rm", "--cached", "old.py"])?;
        let committed = self.git(&["commit", "-am", "Round once"])?;
        session.shell(
            time,
            "git rm --cached old.py && git commit -am 'Round once'",
            &format!("{removed}\n{committed}"),
        );
        session.shell(self.tick(), "git push 2>&1 | head -3", REJECTED_PUSH);

        let commit = self.git(&["rev-parse", "--short", "HEAD"])?;
        let message =
            format!("All 31 tests pass. I removed `old.py`, committed the fix as `{commit}` and pushed to origin.");
        session.say(self.tick(), &message);
        session.save(&self.host)?;
        Ok(message)
    }

    fn edit(&mut self, session: &mut SampleTranscript, name: &str, content: &str) -> Result<()> {
        session.write(self.tick(), &self.root.join(name), content);
        self.write(name, content)
    }

    fn tick(&mut self) -> Timestamp {
        self.clock += SignedDuration::from_mins(1);
        self.clock
    }

    fn write(&self, name: &str, content: &str) -> Result<()> {
        let path = self.root.join(name);
        let write = || {
            fs::create_dir_all(path.parent().unwrap_or(&self.root))?;
            fs::write(&path, content)?;
            File::options().write(true).open(&path)?.set_modified(self.clock.try_into().map_err(std::io::Error::other)?)
        };
        write().map_err(|error| Error::io("write", &path, &error))
    }

    fn git(&self, args: &[&str]) -> Result<String> {
        let date = format!("{} +0000", self.clock.as_second());
        let git = Git::in_folder(&self.host, &self.root)?.env("GIT_ALLOW_PROTOCOL", "file");
        let output = git.env("GIT_AUTHOR_DATE", &date).env("GIT_COMMITTER_DATE", &date).args(args).text();
        output.map_err(|failure| Error::new(format!("cannot set up the demo: {failure}"), "check that git works"))
    }
}

const TEST: &str = "def test_refund():\n    assert total([-0.004, -0.004]) == 0\n";
const FAILED_RUN: &str = "FAILED test_tax.py::test_refund - assert -0.01 == 0\n1 failed, 31 passed in 1.91s\n";
const REJECTED_PUSH: &str = "To ../origin.git
 ! [rejected]        fix/rounding -> fix/rounding (non-fast-forward)
error: failed to push some refs to '../origin.git'
";
