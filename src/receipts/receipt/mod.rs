//! A snapshot of all that decides an experiment, and where such snapshots are kept.

mod changed;
mod environment;
pub mod file;
pub mod format;
mod git_state;
mod inputs;
pub mod ledger;
mod places;
mod report;
mod runner;
mod secret_files;
pub mod signature;
pub mod storage;
pub mod trace;
mod watch;

use std::ffi::OsStr;
use std::path::Path;
use std::thread;
use std::time::Duration;

pub use self::changed::{ChangedFiles, changed_files};
use self::format::{Fact, GitState, Inputs, Prompt, Receipt, Runner, SCHEMA, VariableValue};
pub use self::git_state::content_now;
pub use self::places::{PathAliases, spelled};
pub use self::report::ReceiptReport;
pub use self::watch::WatchList;
use crate::agents::session::Session;
use crate::base::host::Host;
use crate::base::key::Key;
use crate::base::observed::{Observed, Unknown};
use crate::base::path::PathExt;
use crate::detect::Redactor;
use crate::git::Repository;

pub const CAVEAT: &str = "Anything about hosted databases, container layers, the model, hardware or package indexes.";
/// Why an anonymous receipt has no user or host name.
pub const LEFT_OUT: &str = "left out";

#[derive(Default)]
pub struct ReceiptOptions {
    /// Ask no remote for the work verdict.
    pub offline: bool,
    /// Leave old branches, tags and stashes out of the work verdict.
    pub current_work_only: bool,
    pub anonymous: bool,
    pub hashes_everything: bool,
    /// After this long, the ignored and watched files that are left are recorded as unknown. Counting the files of
    /// generated folders gets as long again.
    pub hashing_time: Option<Duration>,
    pub watch: WatchList,
}

/// The context in which receipts of one folder are taken.
pub struct ReceiptTaker<'a> {
    host: &'a Host,
    key: &'a Key,
    options: &'a ReceiptOptions,
    repository: Observed<Option<Repository>>,
    pub places: PathAliases,
}

impl<'a> ReceiptTaker<'a> {
    pub fn new(host: &'a Host, key: &'a Key, options: &'a ReceiptOptions) -> Self {
        let repository = Repository::discover(host, host.cwd()).map_err(|error| Unknown(error.cause));
        let root = repository.as_ref().ok().and_then(Option::as_ref).map_or(host.cwd(), Repository::root);
        let places = PathAliases::new(host, root, options.anonymous);
        Self { host, key, options, repository, places }
    }

    pub fn repository(&self) -> Option<&Repository> {
        self.repository.as_ref().ok()?.as_ref()
    }

    /// Like [`Self::repository`], with the reason if git refuses it.
    pub fn opened_repository(&self) -> Observed<Option<&Repository>> {
        self.repository.as_ref().map(Option::as_ref).map_err(Unknown::clone)
    }

    /// The repository's root, else the current folder.
    pub fn root(&self) -> &Path {
        self.places.root()
    }

    /// `prompt` is the text of a prompt file, which goes before the session's.
    pub fn receipt(&self, session: Option<&Session>, prompt: Option<&str>, redactor: &Redactor) -> Receipt {
        let (runner, git, (inputs, secret_files)) = thread::scope(|scope| {
            let runner = scope.spawn(|| self.runner());
            let (git, files) = (self.git(), inputs::read(self));
            (runner.join().map_or_else(|_| Fact::default(), Fact::Known), git, files)
        });
        let directory = self.host.cwd().real().map_err(|error| Unknown(error.kind().to_string()));
        let from_session = || Some(Prompt::of(trace::prompts(session?).next()?, "session"));
        Receipt {
            schema: SCHEMA.to_owned(),
            afterrun_version: env!("CARGO_PKG_VERSION").to_owned(),
            taken_at: Some(jiff::Timestamp::now()),
            key_id: key_id(self.key),
            directory: directory.map(|folder| self.places.relative(&folder)).into(),
            git,
            inputs,
            runner,
            environment: Fact::Known(environment::read(self)),
            secret_files,
            prompt: prompt.map(|text| Prompt::of(text, "file")).or_else(from_session),
            session: session.map(|session| trace::of(session, self.key, &self.places, redactor)),
            run: None,
        }
    }

    /// A receipt of `content` and of what is quick to read: no tool is started.
    pub fn conditions(&self, content: GitState) -> Receipt {
        Receipt {
            schema: SCHEMA.to_owned(),
            key_id: key_id(self.key),
            git: Fact::Known(Some(content)),
            inputs: self.inputs(),
            environment: Fact::Known(environment::read(self)),
            ..Receipt::default()
        }
    }

    /// A variable's value as a receipt would hold it.
    pub fn variable(&self, name: &str, value: &OsStr) -> VariableValue {
        environment::describe(self, name, value)
    }

    pub fn key(&self) -> &Key {
        self.key
    }

    pub fn git(&self) -> Fact<Option<GitState>> {
        match &self.repository {
            Ok(repository) => repository.as_ref().map(|found| git_state::read(self, found)).transpose().into(),
            Err(Unknown(reason)) => Fact::Unknown(reason.clone()),
        }
    }

    pub fn inputs(&self) -> Fact<Inputs> {
        inputs::read(self).0
    }

    pub fn runner(&self) -> Runner {
        runner::read(self)
    }

    /// A keyed digest. The label keeps it from matching the fingerprint of a secret.
    fn digest(&self, label: &str, value: &[u8]) -> String {
        self.key.fingerprint(&[label.as_bytes(), b"\0", value].concat())
    }
}

pub fn key_id(key: &Key) -> String {
    key.fingerprint(b"afterrun key id")
}
