//! Makes the calls of one pipeline, and follows what it does to the two exit statuses.

use std::mem;

use super::PsWalker;
use super::cmdlets::{self, PipedInput, UNIX_PROGRAMS};
use super::parameters::Parameters;
use super::stage::{PreparedStage, is_as_text, is_service_control};
use super::syntax::{Atom, Block, Stage, Term};
use super::values::PsValue;
use crate::shell::status::ExitStatusMeaning;
use crate::shell::{Call, ExitRule, Link, ShellKind, windows};

/// What cmdlets become that can fail when they are no mere filter.
const FILTERS: &[&str] = &["cat", "head", "tail", "grep", "sort", "wc", "tee"];
const NEVER_FAIL: &[&str] =
    &["cd", "pushd", "popd", "pwd", "date", "echo", "export", "unset", "sleep", "source", "test"];

/// A pipeline on its way.
#[derive(Default)]
struct PipelineState {
    status: ExitStatusMeaning,
    /// The last program, with the index of the last call that it made.
    program: Option<(ExitStatusMeaning, usize)>,
    /// What the stage before gave without a call, with that stage's text.
    value: Option<PsValue>,
    value_text: String,
    /// The index of the call that feeds the next stage.
    source: Option<usize>,
    /// It has `&&` or `||`, which Windows PowerShell lacks.
    is_chained: bool,
    is_alone: bool,
}

impl PipelineState {
    /// A stage's text, behind that of a value which it took from the pipe.
    fn text_of(&self, stage: &PreparedStage, had_value: bool) -> String {
        let text = &stage.stage.text;
        if had_value && self.value.is_none() { format!("{} | {text}", self.value_text) } else { text.clone() }
    }
}

impl PsWalker<'_> {
    pub(super) fn pipeline(&mut self, stages: &[Stage], is_chained: bool) -> PsValue {
        // Calls inside arguments come first, so that those of the pipeline stay together.
        let link = self.walker.link;
        let prepared: Vec<_> = stages.iter().map(|stage| self.prepare(stage)).collect();
        self.walker.link = link;
        let mut state = PipelineState { is_chained, is_alone: stages.len() == 1, ..PipelineState::default() };
        let (first, mut value) = (self.call_count(), PsValue::unknown());
        for stage in &prepared {
            value = if stage.stage.is_command { self.command(stage, &mut state) } else { self.head(stage, &mut state) };
        }
        if !self.is_captured {
            self.print(&mut state);
        }
        if self.call_count() > first {
            self.has_fresh_code = state.program.is_some();
        }
        if let Some((_, index)) = state.program {
            self.walker.script.calls[index].pipefail = true;
        }
        for stage in prepared.iter().filter(|stage| !stage.runs_its_block()) {
            let (first, was_captured) = (self.call_count(), mem::replace(&mut self.is_captured, true));
            stage.blocks.iter().filter(|(_, text)| !is_as_text(text)).for_each(|(block, _)| self.repeat(block));
            self.is_captured = was_captured;
            let is_job = stage.name().to_ascii_lowercase().ends_with("job");
            self.walker.script.calls[first..].iter_mut().for_each(|call| call.in_background |= is_job);
        }
        self.statuses.statement = state.status;
        if state.is_alone { value } else { PsValue::unknown() }
    }

    /// An expression, which only the first stage can be.
    fn head(&mut self, stage: &PreparedStage, state: &mut PipelineState) -> PsValue {
        let first = self.call_count();
        if let [Term { atom: Atom::Group(block), suffixes, .. }] = &stage.stage.terms[..]
            && suffixes.is_empty()
        {
            let value = self.inline(block, stage, state);
            state.status = self.statuses.statement.clone();
            return value;
        }
        let (link, value) = (self.walker.link, self.expression(&stage.stage.terms));
        let has_method = stage.stage.terms.iter().any(|term| term.text.ends_with(')') && !term.suffixes.is_empty());
        if has_method || self.call_count() > first {
            state.status = ExitStatusMeaning::unknown();
            self.may_stop(&state.status, self.cmdlets_may_stop);
        }
        if has_method && state.is_alone && stage.redirects.is_empty() {
            return value;
        }
        self.walker.link = if self.is_captured && state.is_alone { self.walker.link } else { link };
        match stage.redirects.first() {
            Some((path, appends)) => {
                let call = Call {
                    text: stage.stage.text.clone(),
                    builtin: Some("Out-File".to_owned()),
                    ..cmdlets::write(path, *appends, Some(&value))
                };
                let status = self.push(call, state);
                state.status.add(status);
            }
            None => (state.value, state.value_text) = (Some(value.clone()), stage.stage.text.clone()),
        }
        value
    }

    /// Follows a block that is a stage itself.
    fn inline(&mut self, block: &Block, stage: &PreparedStage, state: &mut PipelineState) -> PsValue {
        let (first, was_captured) = (self.call_count(), self.is_captured);
        // A value goes on to the next stage, and is not printed.
        self.is_captured |= !state.is_alone;
        let value = self.block(block);
        self.is_captured = was_captured;
        self.walker.script.calls[first..].iter_mut().for_each(|call| stage.redirect(call));
        if self.call_count() > first {
            state.source = Some(self.call_count() - 1);
        }
        if !state.is_alone && (state.source.is_none() || matches!(&value, PsValue::File(_, edits) if !edits.is_empty()))
        {
            (state.value, state.value_text, state.source) = (Some(value.clone()), stage.stage.text.clone(), None);
        }
        value
    }

    /// Prints the value that no stage took.
    fn print(&mut self, state: &mut PipelineState) {
        if let Some(value) = state.value.take() {
            let argv = [vec!["echo".to_owned()], value.words()].concat();
            let call = Call { argv, text: mem::take(&mut state.value_text), ..Call::default() };
            self.push(call, state);
        }
    }

    fn push(&mut self, call: Call, state: &mut PipelineState) -> ExitStatusMeaning {
        if state.source.is_some() {
            self.walker.link = Link::Pipe;
        }
        let first = self.call_count();
        let status = self.walker.call(call);
        state.source = (first..self.call_count()).last();
        status
    }

    fn may_stop(&mut self, status: &ExitStatusMeaning, may_stop: bool) {
        if may_stop {
            self.add_exit(status.clone().conditional());
        }
    }

    fn command(&mut self, stage: &PreparedStage, state: &mut PipelineState) -> PsValue {
        let typed = stage.name();
        if let Some((block, _)) = stage.blocks.first().filter(|_| stage.runs_its_block()) {
            self.print(state);
            self.inline(block, stage, state);
            state.status.add(ExitStatusMeaning::unknown());
            return PsValue::unknown();
        }
        let arguments = stage.arguments.get(1..).unwrap_or_default();
        let is_unix_name = UNIX_PROGRAMS.contains(&typed.as_str());
        let is_function = self.functions.contains(&typed.to_lowercase());
        let is_program = is_function || is_unix_name && !self.walker.shell.may_be_on_windows();
        let Some((name, own)) = cmdlets::find(&typed).filter(|_| !is_program && !is_service_control(stage)) else {
            self.program(stage, state, is_function);
            return PsValue::unknown();
        };
        let mut given = Parameters::bind(own, arguments);
        if ["md", "mkdir"].contains(&typed.to_ascii_lowercase().as_str()) {
            given.add("itemtype", "directory");
        }
        match (name.as_str(), given.value("object")) {
            ("Write-Output", Some(value))
                if !state.is_alone
                    && state.source.is_none()
                    && given.others.is_empty()
                    && stage.redirects.is_empty() =>
            {
                (state.value, state.value_text) = (Some(value.clone()), stage.stage.text.clone());
            }
            ("Invoke-Expression", _) => self.invoke_expression(given.value("command"), state),
            ("Start-Process", _) => self.start_process(stage, &given, state),
            _ => {
                let value = self.value_of(&name, &given);
                let reads_files = matches!(name.as_str(), "Get-Content" | "Select-String");
                if !(self.is_captured
                    && state.is_alone
                    && cmdlets::only_looks(&name)
                    && !reads_files
                    && !name.starts_with("Write"))
                {
                    self.cmdlet(stage, name, &given, state);
                }
                return value;
            }
        }
        PsValue::unknown()
    }

    fn value_of(&self, cmdlet: &str, given: &Parameters) -> PsValue {
        match (cmdlet, &given.paths("path")[..]) {
            ("Get-Location", _) => self.folder(),
            ("New-TemporaryFile", _) => PsValue::Unknown("$TMPDIR/file.tmp".to_owned()),
            ("Resolve-Path" | "Get-Item", [path]) => PsValue::Text(path.clone()),
            ("Get-Content", [path]) => PsValue::File(path.clone(), Vec::new()),
            ("Join-Path", [path]) => {
                let parts = given.value("childpath").into_iter().chain(&given.others).map(PsValue::word);
                PsValue::Text(parts.fold(path.clone(), |path, part| format!("{}/{part}", path.trim_end_matches('/'))))
            }
            _ => PsValue::unknown(),
        }
    }

    fn cmdlet(&mut self, stage: &PreparedStage, name: String, given: &Parameters, state: &mut PipelineState) {
        let (had_value, is_fed) = (state.value.is_some(), state.value.is_some() || state.source.is_some());
        let is_unix_name = UNIX_PROGRAMS.contains(&stage.name().as_str());
        let piped =
            PipedInput { value: &mut state.value, source: state.source.map(|it| &self.walker.script.calls[it]) };
        let translated = match name.as_str() {
            // The client's shell may have been Git Bash after all.
            _ if is_unix_name && (given.has_unknown_name || !given.others.is_empty()) => Some(stage.as_program()),
            "ForEach-Object" if stage.blocks.iter().any(|(_, text)| is_as_text(text)) => {
                Some(Call { argv: vec!["cat".to_owned()], ..Call::default() })
            }
            "Where-Object" => Some(stage.as_search()),
            _ => cmdlets::translate(&name, given, piped),
        };
        let mut call = translated.unwrap_or_else(|| {
            let mut call = stage.as_program();
            call.argv.splice(..call.argv.len().min(1), [name.clone()]);
            call
        });
        if let Some(source) = state.source.filter(|_| name == "Out-Null") {
            return self.walker.script.calls[source].redirects.append(&mut call.redirects);
        }
        call.text = state.text_of(stage, had_value);
        self.print(state);
        stage.redirect(&mut call);
        let program = call.program();
        // It stops the program before it, whose status is then lost.
        let cuts_short = name == "Select-Object" && program == "head" && !given.has("wait");
        let only_filters =
            is_fed && call.words_written().is_empty() && (FILTERS.contains(&program) || cmdlets::only_looks(program));
        let (never_fails, is_search) =
            (only_filters || NEVER_FAIL.contains(&program), matches!(program, "grep" | "test"));
        let may_start_programs = program.starts_with("Invoke-") || is_unix_name && self.rule == ExitRule::Unknown;
        call.builtin = Some(name);
        let mut status = self.push(call, state);
        if never_fails {
            status.suspects.clear();
        }
        // They succeed whatever they find.
        if is_search {
            status.proves.clear();
        }
        if cuts_short && (state.program.is_some() || self.has_fresh_code) || may_start_programs {
            self.statuses.program = self.statuses.program.clone().conditional().and(&ExitStatusMeaning::unknown());
            self.statuses.has_run_program = None;
            state.program = None;
        }
        if cuts_short {
            state.status = ExitStatusMeaning::unknown();
        }
        self.may_stop(&status, self.cmdlets_may_stop || given.is_among("erroraction", &["stop"]));
        state.status.add(status);
    }

    fn program(&mut self, stage: &PreparedStage, state: &mut PipelineState, is_function: bool) {
        let (mut call, had_value) = (stage.as_program(), state.value.is_some());
        // Which program a variable names cannot be told.
        self.walker.script.is_opaque |= call.program().starts_with('$') || stage.name().starts_with("$(");
        let is_here_string = state.value_text.starts_with("@'") || state.value_text.starts_with("@\"");
        call.input =
            state.value.take_if(|value| is_here_string || value.word().contains('\n')).and_then(|value| value.lines());
        call.text = state.text_of(stage, had_value);
        self.print(state);
        stage.redirect(&mut call);
        if call.program() == "source" {
            self.push(call, state);
            return;
        }
        let is_script = call.program().ends_with(".ps1");
        // Windows PowerShell takes any line on a program's standard error for a failure, once that is redirected.
        let may_seem_to_fail = !is_script
            && !state.is_chained
            && self.walker.shell.may_be_on_windows()
            && stage.stage.redirections.iter().any(|it| it.takes_errors);
        call.failure_is_doubtful |= may_seem_to_fail && self.rule != ExitRule::LastProgram;
        let mut status = self.push(call, state);
        if is_function {
            status = ExitStatusMeaning::unknown();
        }
        let seen = if may_seem_to_fail { status.and(&ExitStatusMeaning::unknown()) } else { status.clone() };
        let may_stop =
            is_function || self.cmdlets_may_stop && (self.programs_may_stop || is_script || may_seem_to_fail);
        self.may_stop(&seen, may_stop);
        state.status.add(seen);
        let is_first = self.statuses.has_run_program == Some(false);
        state.program =
            state.source.filter(|_| !is_function && (is_first || !is_script)).map(|index| (status.clone(), index));
        if is_script || is_function {
            // It leaves `$LASTEXITCODE` alone unless it exits, or starts a program.
            self.statuses.has_run_program = self.statuses.has_run_program.filter(|_| !is_first);
            if !is_first {
                status.add(self.statuses.program.clone().conditional());
            }
        } else {
            self.statuses.has_run_program = Some(true);
        }
        self.statuses.program = status;
    }

    fn invoke_expression(&mut self, script: Option<&PsValue>, state: &mut PipelineState) {
        let status = match script.cloned().or_else(|| state.value.take()) {
            Some(PsValue::Text(text)) => self.walker.text_in(ShellKind::POWERSHELL, &text),
            _ => self.walker.opaque(),
        };
        (self.statuses.program, self.statuses.has_run_program) =
            (status.and(&ExitStatusMeaning::unknown()).conditional(), None);
        state.status.add(ExitStatusMeaning::unknown());
    }

    /// The program has a window or files of its own, and its status goes to no variable.
    fn start_process(&mut self, stage: &PreparedStage, given: &Parameters, state: &mut PipelineState) {
        let line = given.word("argumentlist").unwrap_or_default();
        let words = given.word("path").into_iter().chain(line.split_whitespace().map(|word| word.replace('"', "")));
        let mut call = Call { text: stage.stage.text.clone(), ..windows::program(words.collect()) };
        call.redirects = [given.paths("redirectstandardoutput"), given.paths("redirectstandarderror")].concat();
        let (first, outer) = (self.call_count(), self.walker.shell.clone());
        if let Some(folder) = given.paths("workingdirectory").pop() {
            self.walker.shell.move_to(&folder);
        }
        self.push(call, state);
        self.walker.shell = outer;
        self.walker.script.calls[first..].iter_mut().for_each(|call| call.in_background = true);
        state.status.add(ExitStatusMeaning::unknown());
    }
}
