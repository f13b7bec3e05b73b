//! The user's settings, and the few that a project may add. A project's file comes from whoever wrote the project, so
//! nothing in it may write, push, run or silence anything.

use std::path::{Component, Path, PathBuf};

use serde_json::Value;

use crate::base::error::{Error, Result};
use crate::base::host::Host;
use crate::formats::edit;
use crate::git::root_around;
use crate::shell::runners::{ProjectTasks, Purpose};

const VERSION: u64 = 1;
const PROJECT_FILE: &str = ".afterrun.toml";
/// The clients are told to wait a little longer than this.
pub const MAX_DEADLINE: u64 = 25;

/// The user's and the project's settings for afterrun.
#[derive(Clone, Default)]
pub struct Settings {
    /// Globs from the repository's root.
    pub watch: Vec<String>,
    /// Commands, by their first words.
    pub tasks: ProjectTasks,
    pub hooks: Hooks,
}

/// The `[hooks]` table of the settings.
#[derive(Clone, Default)]
pub struct Hooks {
    pub block_at_risk: bool,
    pub mask_secrets: bool,
    pub scrub_on_end: bool,
    /// `snapshots = false`.
    pub skips_snapshots: bool,
    /// The name of a remote.
    pub push_on_end: Option<String>,
    pub deadline_seconds: Option<u64>,
}

pub fn user_file(host: &Host) -> Option<PathBuf> {
    Some(host.config_home()?.join("afterrun").join("config.toml"))
}

/// Each value in a file, under a key such as `watch` or `tasks.test`.
fn dotted_entries(file: &Value) -> Vec<(String, &Value)> {
    let mut entries = Vec::new();
    for (name, value) in file.as_object().into_iter().flatten() {
        match value.as_object().filter(|_| name == "tasks" || name == "hooks") {
            Some(table) => entries.extend(table.iter().map(|(key, value)| (format!("{name}.{key}"), value))),
            None => entries.push((name.clone(), value)),
        }
    }
    entries
}

impl Settings {
    pub fn of(host: &Host) -> Result<Self> {
        let mut settings = Self::default();
        settings.add_users(host).and_then(|()| settings.add_projects(host)).map(|()| settings)
    }

    /// After an error, the keys that are right hold all the same: a typo must not switch masking off.
    pub fn add_users(&mut self, host: &Host) -> Result<()> {
        user_file(host).map_or(Ok(()), |file| self.add_file(&file, false))
    }

    pub fn add_projects(&mut self, host: &Host) -> Result<()> {
        let root = root_around(host.cwd());
        root.map_or(Ok(()), |root| self.add_file(&root.join(PROJECT_FILE), true))
    }

    fn add_file(&mut self, file: &Path, is_project: bool) -> Result<()> {
        let (table, mut outcome) = (edit::read(file)?, Ok(()));
        if table["version"].as_u64().is_some_and(|version| version > VERSION) {
            return Err(Error::new(format!("{} is for a newer afterrun", file.display()), "upgrade afterrun"));
        }
        for (key, value) in dotted_entries(&table) {
            let fault = |what: &str, next: &str| Error::new(format!("in {}, `{key}` {what}", file.display()), next);
            outcome = outcome.and(if is_project && key.starts_with("hooks") {
                Err(fault("is not for a project to set", "move it to the user's file; see docs/settings.md"))
            } else {
                match self.set(&key, value, is_project) {
                    Some(set) => set.map_err(|expected| fault(&format!("must be {expected}"), "correct it")),
                    None => Err(fault("is an unknown key", "remove it, or see docs/settings.md for the keys")),
                }
            });
        }
        outcome
    }

    /// `None` for an unknown key. An error says what the value must be.
    fn set(&mut self, key: &str, value: &Value, is_project: bool) -> Option<Result<(), &'static str>> {
        let text = |value: &Value| value.as_str().filter(|text| !text.trim().is_empty()).map(str::to_owned);
        let texts = || {
            value
                .as_array()
                .and_then(|list| list.iter().map(text).collect::<Option<Vec<_>>>())
                .ok_or("a list of strings")
        };
        let mut tasks =
            |purpose| texts().map(|commands| self.tasks.0.extend(commands.into_iter().map(|it| (purpose, it))));
        let switch = |on: &mut bool| value.as_bool().map(|value| *on = value).ok_or("true or false");
        let is_inside = |glob: &String| {
            !glob.starts_with('~')
                && Path::new(glob).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
        };
        Some(match key {
            "version" => value.as_u64().map(drop).ok_or("1"),
            "watch" if is_project && texts().is_ok_and(|globs| !globs.iter().all(is_inside)) => {
                Err("inside the project")
            }
            "watch" => texts().map(|globs| self.watch.extend(globs)),
            "tasks.test" => tasks(Purpose::Test),
            "tasks.build" => tasks(Purpose::Build),
            "tasks.lint" => tasks(Purpose::Lint),
            "hooks.block_at_risk" => switch(&mut self.hooks.block_at_risk),
            "hooks.mask_secrets" => switch(&mut self.hooks.mask_secrets),
            "hooks.scrub_on_end" => switch(&mut self.hooks.scrub_on_end),
            "hooks.snapshots" => {
                value.as_bool().map(|is_on| self.hooks.skips_snapshots = !is_on).ok_or("true or false")
            }
            "hooks.push_on_end" => text(value).map(|name| self.hooks.push_on_end = Some(name)).ok_or("a remote's name"),
            "hooks.deadline_seconds" => {
                let seconds = value.as_u64().filter(|seconds| (1..=MAX_DEADLINE).contains(seconds));
                seconds.map(|seconds| self.hooks.deadline_seconds = Some(seconds)).ok_or("from 1 to 25")
            }
            "tasks" | "hooks" => Err("a table"),
            _ => return None,
        })
    }
}
