//! Tool calls, which all three stores name alike, though each generation of the client has its own words.

use std::path::PathBuf;

use crate::agents::builder::EventHandle;
use crate::agents::session::{Action, Actor, WriteKind};
use crate::agents::{SessionBuilder, patch, recorded_path, replacements};
use crate::formats::{Json, Parsed};

pub const FILE: [&str; 7] =
    ["target_file", "targetFile", "file_path", "filePath", "path", "relativeWorkspacePath", "effectiveUri"];
const FOLDER: [&str; 3] = ["cwd", "working_directory", "workingDirectory"];
const NEW_TEXT: [&str; 7] =
    ["contents", "content", "new_string", "newString", "code_edit", "streamingContent", "streamContent"];

/// A call of one of Cursor's tools, from any of its stores.
#[derive(Clone, Copy)]
pub struct ToolCall<'a> {
    pub name: &'a str,
    /// As the client understood them, and as the model wrote them.
    pub arguments: [Json<'a>; 2],
}

impl<'a> ToolCall<'a> {
    pub fn new(name: &'a str, arguments: Json<'a>) -> Self {
        Self { name, arguments: [arguments, Json::default()] }
    }

    pub fn starts_subagent(self) -> bool {
        matches!(self.name, "Task" | "Subagent" | "task" | "task_v2")
    }

    pub fn is_in_background(self) -> bool {
        self.arguments.iter().any(|it| it.get("is_background").or(it.get("isBackground")).is_true())
    }

    pub fn folder(self) -> Option<String> {
        self.argument(&FOLDER)
    }

    /// The folder that it ran in, or the files that it wrote.
    pub fn places_worked_in(self) -> Vec<PathBuf> {
        let places = self.changes().into_iter().map(|change| change.path).chain(self.folder());
        places.map(|place| recorded_path::resolve(&place, None)).collect()
    }

    pub fn places_named(self) -> Vec<PathBuf> {
        let places = [self.folder(), self.argument(&FILE), self.argument(&["target_directory"])];
        places.iter().flatten().map(|place| recorded_path::resolve(place, None)).collect()
    }

    /// Adds its events, and returns those that await a result.
    pub fn add(self, builder: &mut SessionBuilder, actor: Actor) -> Vec<EventHandle> {
        // The shell keeps its folder from call to call, but files are named from the workspace.
        let workspace = builder.session.cwd.clone();
        let resolve = |path: &str| recorded_path::resolve(path, workspace.as_deref());
        let changes = self.changes();
        if !changes.is_empty() {
            let add = |it: patch::FileChange| {
                let event = builder.write(actor, resolve(&it.path), it.change, it.added_text);
                builder.set_replacements(event, it.replacements);
                event
            };
            return changes.into_iter().map(add).collect();
        }
        let action = match (self.name, self.argument(&["command"]), self.argument(&FILE)) {
            ("Shell" | "run_terminal_cmd" | "run_terminal_command" | "run_terminal_command_v2", Some(command), _) => {
                let folder = self.folder().map(|folder| resolve(&folder));
                return vec![builder.command(actor, command, folder.as_deref().and_then(|it| it.to_str()))];
            }
            ("Read" | "ReadFile" | "read_file" | "read_file_v2", _, Some(file)) => Action::Read(resolve(&file)),
            _ => return vec![builder.tool(actor, self.name, self.arguments[0].or(self.arguments[1]))],
        };
        builder.add(actor, action);
        Vec::new()
    }

    fn changes(self) -> Vec<patch::FileChange> {
        let change = match self.name {
            "Write" | "write" | "write_file" | "create_file" => WriteKind::Created,
            "Delete" | "delete_file" => WriteKind::Deleted,
            "StrReplace" | "Edit" | "MultiEdit" | "MultiStrReplace" | "search_replace" | "edit_file"
            | "edit_file_v2" | "reapply" | "EditNotebook" | "edit_notebook" | "ApplyPatch" | "apply_patch" => {
                WriteKind::Edited
            }
            _ => return Vec::new(),
        };
        let patch = self.argument(&["patch", "input"]).or_else(|| self.arguments.iter().find_map(|it| it.string()));
        let patched = patch::parse(&patch.unwrap_or_default());
        if !patched.is_empty() {
            return patched;
        }
        let path = self.argument(&FILE).or_else(|| self.argument(&["target_notebook"]));
        let replacements = self.arguments.map(replacements::in_arguments).into_iter().find(|it| !it.is_empty());
        let (added_text, replacements) = (self.argument(&NEW_TEXT), replacements.unwrap_or_default());
        path.map(|path| patch::FileChange { path, change, added_text, replacements }).into_iter().collect()
    }

    fn argument(self, names: &[&str]) -> Option<String> {
        self.arguments.iter().find_map(|object| names.iter().find_map(|name| object.get(name).string()))
    }
}

/// Shows `look` a value that may be encoded again as a string.
pub fn decoded<T>(value: Json, look: impl FnOnce(Json) -> T) -> T {
    let text = value.text().unwrap_or_default();
    look(Parsed::whole(&text).as_ref().map_or(value, Parsed::root))
}
