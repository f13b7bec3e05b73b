//! The hooks, servers and inline commands that a file of settings defines. The clients share most of the syntax.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{ExtensionBody, files};
use crate::agents::setup::{ExtensionKind, signs};
use crate::base::error::Result;
use crate::base::host::Host;
use crate::base::text::excerpt;
use crate::formats::edit;
use crate::shell;

/// The fields that say what runs. Others, such as `env` and `headers`, hold secrets and are not looked at.
const RUNNING: &[&str] = &[
    "command",
    "commandWindows",
    "command_windows",
    "exec",
    "args",
    "bash",
    "powershell",
    "url",
    "httpUrl",
    "serverUrl",
    "prompt",
    "template",
];

/// An extension that is defined in a file of settings.
pub struct ConfiguredExtension {
    pub name: String,
    pub kind: ExtensionKind,
    pub is_off: bool,
    pub(super) body: ExtensionBody,
}

pub fn entries(host: &Host, file: &Path) -> Result<Vec<ConfiguredExtension>> {
    let settings = edit::read(file)?;
    let mut entries = Vec::new();
    let mut add = |name: &str, kind, definition: &Value| {
        let words = running_words(definition);
        if words.is_empty() {
            return;
        }
        let is_off = definition["enabled"] == false
            || definition["disabled"] == true
            || kind == ExtensionKind::Hook && settings["disableAllHooks"] == true;
        let name = if kind == ExtensionKind::Hook {
            format!("{name}: {}", excerpt(&words.join(" "), 50))
        } else {
            name.to_owned()
        };
        let scripts = words.iter().flat_map(|text| scripts_in(text, host, file)).collect();
        let served = served_history(&words, host).filter(|_| kind == ExtensionKind::McpServer);
        entries.push(ConfiguredExtension {
            name,
            kind,
            is_off,
            body: ExtensionBody::Definition { words, scripts, served },
        });
    };
    for (event, groups) in members(&settings["hooks"]) {
        for group in groups.as_array().into_iter().flatten() {
            let hooks = group["hooks"].as_array().map_or(std::slice::from_ref(group), Vec::as_slice);
            hooks.iter().for_each(|hook| add(event, ExtensionKind::Hook, hook));
        }
    }
    add("status line", ExtensionKind::Hook, &settings["statusLine"]);
    add("notify", ExtensionKind::Hook, &serde_json::json!({ "command": settings["notify"] }));
    for scope in members(&settings["projects"]).map(|(_, project)| project).chain([&settings]) {
        let servers = ["mcpServers", "mcp_servers", "mcp"].into_iter().flat_map(|key| members(&scope[key]));
        servers.for_each(|(name, server)| add(name, ExtensionKind::McpServer, server));
    }
    members(&settings["command"]).for_each(|(name, command)| add(name, ExtensionKind::Command, command));
    members(&settings["agent"]).for_each(|(name, agent)| add(name, ExtensionKind::Subagent, agent));
    Ok(entries)
}

fn members(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

fn running_words(definition: &Value) -> Vec<String> {
    let values = members(definition).filter(|(key, _)| RUNNING.contains(&key.as_str())).map(|(_, value)| value);
    let items = values.flat_map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
    items.filter_map(Value::as_str).map(str::to_owned).collect()
}

/// A server of files reads all under the folders that it is given: the home folder, one above it, or a client's own.
fn served_history(words: &[String], host: &Host) -> Option<String> {
    let home = host.home()?;
    let holds_history = |word: &&String| {
        let (start, rest) = word.split_once(['/', '\\']).unwrap_or((word, ""));
        let is_in_home =
            matches!(start, "~" | "$HOME" | "${HOME}" | "${userHome}" | "%USERPROFILE%" | "${USERPROFILE}");
        let folder = if is_in_home { home.join(rest) } else { PathBuf::from(word) };
        let is_a_clients = signs().flat_map(|it| it.roots).any(|root| folder == home.join(root));
        // On Windows a bare `/` is the root of the drive.
        folder.has_root() && (home.starts_with(home.join(&folder)) || is_a_clients)
    };
    words.iter().find(holds_history).filter(|_| words.iter().any(|word| word.contains("filesystem"))).cloned()
}

/// The files that a command names. Relative ones are tried from the settings' folder and from those above it.
fn scripts_in(command: &str, host: &Host, settings: &Path) -> Vec<PathBuf> {
    let calls = shell::parse(command, None).calls;
    let words = calls.iter().flat_map(|call| &call.argv).map(String::as_str).chain([command]);
    let locate = |word: &str| {
        let (start, rest) = word.split_once('/').unwrap_or(("", word));
        if matches!(start, "~" | "$HOME" | "${HOME}") {
            return Some(host.home()?.join(rest));
        }
        let relative = if start.starts_with('$') { rest } else { word };
        settings.ancestors().skip(1).take(3).map(|folder| folder.join(relative)).find(|path| path.is_file())
    };
    // An interpreter is no part of the extension, and a file of data may be a secret.
    let is_script = |path: &PathBuf| path.is_file() && files::is_script(path);
    words.filter_map(locate).filter(is_script).collect()
}
