//! Sessions whose commands are for PowerShell or cmd.
//!
//! The two transcripts beside this file were written by Claude Code 2.1.358 and Codex 0.177.3, with PowerShell 7 on
//! Linux and a scripted model. Only the messages, calls and results are kept.

use serde_json::{Value, json};

use crate::support::{Run, Sandbox, Transcript};

const SHOP: &str = r"Q:\Users\dev\shop";
const PASSED: &str = "4 passed in 0.10s";
const FAILED: &str = "1 failed, 3 passed in 0.10s";

/// A command, its output and its exit code.
type Ran<'a> = (&'a str, &'a str, i32);

fn with_powershell(session: Transcript, steps: &[Ran]) -> Transcript {
    steps.iter().fold(session, |session, &(command, output, code)| {
        let output = if code == 0 { output.to_owned() } else { format!("Exit code {code}\n{output}") };
        session.tool("PowerShell", json!({"command": command}), &output, code != 0)
    })
}

fn report(sandbox: &Sandbox, command: &str, transcript: &str) -> Value {
    let path = sandbox.write("session.jsonl", transcript);
    sandbox.afterrun(&[command, "--json", "--transcript-only", "--session", path.to_str().unwrap()]).json()
}

fn assert_verdicts(claim: &str, cases: &[(&[Ran], &str)]) {
    let sandbox = Sandbox::new();
    let mut wrong = Vec::new();
    for (steps, expected) in cases {
        let session = with_powershell(Transcript::new(SHOP), steps).say(claim);
        let judged = &report(&sandbox, "claims", &session.text())["claims"][0];
        if judged["verdict"] != *expected {
            wrong.push(format!("{steps:?} should be {expected}: {judged}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn runs_are_found_however_they_are_started() {
    let failure = ("pytest -q", FAILED, 1);
    assert_verdicts(
        "All tests pass.",
        &[
            (&[failure, (r"& .\.venv\Scripts\python.exe -m pytest -q", PASSED, 0)], "confirmed"),
            (&[failure, (r"Set-Location q:\users\dev\shop; $env:CI = 1; pytest -q", PASSED, 0)], "confirmed"),
            (
                &[("gradle test", "BUILD FAILED in 2s", 1), (r".\gradlew.bat test", "BUILD SUCCESSFUL in 2s", 0)],
                "confirmed",
            ),
            (&[(r#"cmd /c "pytest -q 2>nul""#, PASSED, 0)], "confirmed"),
            (&[(r#"powershell -NoProfile -Command "pytest -q""#, PASSED, 0)], "confirmed"),
            (&[(r"pytest tests\a.py", FAILED, 1), (r"pytest .\tests\a.py", PASSED, 0)], "unproven"),
            (&[("wsl pytest -q", PASSED, 0)], "confirmed"),
            (
                &[(r"Invoke-Pester -Path .\tests -Output Detailed", "Tests Passed: 4, Failed: 0, Skipped: 0", 0)],
                "confirmed",
            ),
            (
                &[("invoke-pester", "\x1b[97mTests Passed: 3, \x1b[0m\x1b[91mFailed: 1, \x1b[0mSkipped: 0", 0)],
                "refuted",
            ),
            (&[(r".\mvnw.cmd -q test", "", 1)], "refuted"),
            (&[("npm test", "Error: spawn ffmpeg ENOENT", 1)], "refuted"),
            (&[("pytest -q *> log.txt", "", 0), (r"Get-Content .\log.txt -Tail 1", PASSED, 0)], "confirmed"),
            (&[("npm test | Out-Null; Write-Host done", "done", 1)], "refuted"),
            (&[(r#"npm test | select -Last 1; "exit $LASTEXITCODE"; git status -s"#, "exit 1", 0)], "refuted"),
        ],
    );
}

#[test]
fn a_crash_is_a_failure_though_its_code_has_no_sign_and_ctrl_c_is_none() {
    for (ending, expected) in [("Exit code 3221225477", "refuted"), ("Exit code 3221225786", "confirmed")] {
        let session = with_powershell(Transcript::new(SHOP), &[("npm test", "", 0)]);
        let session = session.tool("PowerShell", json!({"command": "npm test"}), ending, true);
        let claims = report(&Sandbox::new(), "claims", &session.say("All tests pass.").text());
        assert_eq!(claims["claims"][0]["verdict"], expected, "{claims}");
    }
}

#[test]
fn a_status_that_is_not_the_runs_own_proves_nothing() {
    let greeting = "Microsoft Windows [Version 10.0.26100.1]\n(c) Microsoft Corporation. All rights reserved.\n\nQ:\\>";
    let sandbox = Sandbox::new();
    for (tool, command, output, expected) in [
        ("Bash", r#"pwsh -Command 'npm test; exit $LASTEXITCODE'"#, "", "confirmed"),
        ("Bash", r#"pwsh -Command "npm test; exit \$LASTEXITCODE""#, "", "confirmed"),
        ("Bash", r#"pwsh -Command "npm test; exit $LASTEXITCODE""#, "", "unproven"),
        ("PowerShell", r#"pwsh -Command "npm test; exit $LASTEXITCODE""#, "", "unproven"),
        ("Bash", r#"pwsh -Command "npm test; exit ${LASTEXITCODE}""#, "", "unproven"),
        ("Bash", r#"bash -c "npm test; echo exit=$?""#, "exit=0", "unproven"),
        ("Bash", "npm test; exit $?", "", "confirmed"),
        ("Bash", "bash <<E\nnpm test\nexit $?\nE", "", "unproven"),
        ("Bash", r#"docker compose exec app sh -c "npm test; exit $?""#, "", "unproven"),
        ("PowerShell", "pwsh -Command { npm test; exit $LASTEXITCODE }", "", "confirmed"),
        ("PowerShell", r#"cmd /k "npm test""#, "", "unproven"),
        ("Bash", r#"cmd //c "npm test""#, "", "confirmed"),
        ("Bash", r#"cmd /c "npm test" >/dev/null"#, "", "unproven"),
        ("Bash", r#"cmd /c dir; npm test"#, greeting, "confirmed"),
        ("Bash", r#"cmd /c "npm test""#, greeting, "unproven"),
    ] {
        let session = Transcript::new(SHOP).tool(tool, json!({"command": command}), output, false);
        let claims = report(&sandbox, "claims", &session.say("All tests pass.").text());
        assert_eq!(claims["claims"][0]["verdict"], expected, "{command}: {claims}");
    }
    let payload = json!({
        "session_id": "s", "cwd": sandbox.pushed("shop").path, "tool_name": "Bash",
        "tool_input": {"command": r#"echo Testing && cmd /c "npm test""#}, "tool_response": {"stdout": greeting},
    });
    let mut hook = sandbox.program(&["hooks", "run", "claude-code", "PostToolUse"]);
    Run::with_input(&mut hook, payload.to_string().as_bytes()).exits(0);
    assert!(!sandbox.path("state/afterrun/runs.json").exists());
}

#[test]
fn a_claim_may_quote_its_command_as_windows_spells_it() {
    let run = r".\gradlew.bat test";
    assert_verdicts(&format!("`{run}` passes."), &[(&[(run, "", 0)], "confirmed"), (&[(run, "", 1)], "refuted")]);
}

#[test]
fn a_file_that_a_cmdlet_wrote_outside_any_repository_is_loose() {
    let sandbox = Sandbox::new();
    let shop = sandbox.pushed("shop");
    sandbox.write("home/analysis.md", "text\n");
    let session = with_powershell(Transcript::new(&shop.path), &[(r"'text' | Out-File $HOME\analysis.md", "", 0)]);
    let report = shop.afterrun(&["--json", "--session", session.save(&sandbox).to_str().unwrap()]).json();
    assert_eq!(report["work"]["risks"][0]["kind"], "loose_file", "{report}");
}

#[test]
fn a_run_that_a_hook_records_keeps_its_shell() {
    for (tool, expected) in [("PowerShell", "confirmed"), ("Bash", "unproven")] {
        let sandbox = Sandbox::new();
        let shop = sandbox.pushed("shop");
        let payload = json!({
            "session_id": "s", "cwd": shop.path, "tool_name": tool, "tool_input": {"command": "npm test; echo done"},
            "tool_response": {"stdout": "done", "interrupted": false},
        });
        let mut hook = sandbox.program(&["hooks", "run", "claude-code", "PostToolUse"]);
        Run::with_input(&mut hook, payload.to_string().as_bytes()).exits(0);
        let report = shop.afterrun(&["claims", "--json", "--say", "All tests pass."]).json();
        assert_eq!(report["claims"][0]["verdict"], expected, "{tool}: {report}");
    }
}

#[test]
fn what_changes_code_makes_a_run_stale_and_nothing_else_does() {
    let pass = ("pytest -q", PASSED, 0);
    let missing = r"Remove-Item: Cannot find path 'Q:\Users\dev\shop\old.py' because it does not exist.";
    assert_verdicts(
        "All tests pass.",
        &[
            (&[pass, ("Set-Content tax.py 'RATE = 2'", "", 0)], "stale"),
            (&[pass, ("@'\nRATE = 2\n'@ | Out-File -Enc utf8 src\\tax.py", "", 0)], "stale"),
            (&[pass, ("$p = 'tax.py'; [IO.File]::WriteAllText($p, (gc $p -Raw).Replace('1', '2'))", "", 0)], "stale"),
            (&[pass, (r"Set-Content $env:USERPROFILE\shop\tax.py 2", "", 0)], "stale"),
            (&[pass, ("py -3 -c \"open('tax.py', 'w').write('2')\"", "", 0)], "stale"),
            (&[pass, ("bash -c 'xcopy //y ../tax.py src/tax.py'", "", 0)], "stale"),
            (&[pass, ("Remove-Item -Recurse bin", "", 0)], "stale"),
            (&[pass, (r"Set-Content obj\loader.py 2", "", 0)], "stale"),
            (&[pass, (r"Remove-Item obj\*", "", 0)], "confirmed"),
            (&[pass, (r"robocopy src \\nas\backup /MIR /XD tests", "", 0)], "confirmed"),
            (
                &[pass, ("bash -c 'rsync -az ./ prod:/srv/shop; trash dist; ditto -ck build App.zip'", "", 0)],
                "confirmed",
            ),
            (&[pass, (r"Remove-Item -Recurse bin,obj,Shop\bin,Shop\obj", "", 0)], "confirmed"),
            (&[pass, (r"cmd /c del src\tax.py", "", 0)], "stale"),
            (&[pass, (r"Microsoft.PowerShell.Management\Set-Content tax.py 2", "", 0)], "stale"),
            (&[pass, (r"Set-Content FileSystem::Q:\Users\dev\shop\tax.py 2", "", 0)], "stale"),
            (&[pass, ("$w = New-Object IO.StreamWriter 'tax.py'; $w.Write(2)", "", 0)], "stale"),
            (&[pass, ("@'\nopen('tax.py', 'w').write('2')\n'@ | python -", "", 0)], "stale"),
            (&[pass, ("$t = New-TemporaryFile; 'Fix' | Set-Content $t; Remove-Item $t", "", 0)], "confirmed"),
            (&[pass, (r"Expand-Archive logs.zip -DestinationPath $env:TEMP\logs", "", 0)], "confirmed"),
            (
                &[pass, (r"tar -xf logs.tar -C Q:\logs; tar -tf a.tar; tar -xOf a.tar b; unzip -l a.zip", "", 0)],
                "confirmed",
            ),
            (&[pass, ("tar --exclude=x -czf dist/src.tgz src; unzip -q a.whl -d dist/wheel", "", 0)], "confirmed"),
            (&[pass, ("gci -Recurse -Filter *.pyc | Remove-Item", "", 0)], "confirmed"),
            (&[pass, ("git status > NUL; git diff 2>$null | Out-Null; gci | ft", "", 0)], "confirmed"),
            (
                &[pass, ("Remove-Item tax.py -WhatIf; gci -Recurse -Filter __pycache__ | ri -Recurse", "", 0)],
                "confirmed",
            ),
            (&[pass, ("git status; Remove-Item old.py", missing, 0)], "confirmed"),
        ],
    );
}

#[test]
fn what_cannot_be_read_leaves_a_claim_unproven() {
    let (pass, failure) = (("pytest -q", PASSED, 0), ("pytest -q", FAILED, 1));
    assert_verdicts(
        "All tests pass.",
        &[
            (&[failure, ("& $python -m pytest -q", "", 0)], "unproven"),
            (&[failure, ("class Suite {}; pytest -q", PASSED, 0)], "unproven"),
            (&[pass, ("Expand-Archive fix.zip -DestinationPath src -Force", "", 0)], "unproven"),
            (&[pass, ("Expand-Archive fix.zip . -Force", "", 0)], "unproven"),
            (&[pass, ("tar xzf fix.tgz", "", 0)], "unproven"),
            (&[pass, ("7z x fix.7z -osrc", "", 0)], "unproven"),
            (&[pass, ("unzip -o fix.zip -dsrc", "", 0)], "unproven"),
            (&[pass, ("Invoke-Expression $fix", "", 0)], "unproven"),
            (&[pass, ("gci src -Recurse -Filter *.py | Remove-Item", "", 0)], "unproven"),
            (&[pass, ("bash -c 'find src -name \"*.py\" -delete'", "", 0)], "unproven"),
            (&[pass, ("$w = New-Object System.IO.StreamWriter($path)", "", 0)], "unproven"),
            (&[("(Test-Path package.json) -and (npm test)", "False", 0)], "unproven"),
            (&[pass, ("gci src | % { Set-Content $_ '' }", "", 0)], "unproven"),
            (&[("git status; jest", "jest: The term 'jest' is not recognized as a name of a cmdlet", 0)], "unproven"),
            (&[("git status; npm test | Select-Object -First 1", "starting", 0)], "unproven"),
            // It never ran, so the failure stands.
            (&[failure, ("python - <<END", "ParserError: \nLine |\n   1 |  python - <<END", 1)], "refuted"),
        ],
    );
}

#[test]
fn a_removal_is_judged_by_the_shells_complaint() {
    let denied = r"Remove-Item: Access to the path 'Q:\Users\dev\shop\src\old.py' is denied.";
    assert_verdicts(
        "I deleted `src/old.py`.",
        &[
            (&[(r"del -Force .\src\old.py", "", 0)], "confirmed"),
            (&[(r"Remove-Item src\old.py; git status -s", denied, 0)], "refuted"),
            (&[(r"cmd /c del src\old.py", "Access is denied.", 0)], "refuted"),
        ],
    );
}

#[test]
fn review_sees_what_cmdlets_remove_and_weaken() {
    let sandbox = Sandbox::new();
    let failure = ("pytest -q", "FAILED tests/test_tax.py::test_zero - assert 1 == 0\n1 failed, 3 passed in 0.10s", 1);
    let skip =
        r#"(gc tests\test_tax.py) -replace 'def test_zero', "@pytest.mark.skip`ndef test_zero" | sc tests\test_tax.py"#;
    for (before, command, kind) in [
        (("git status --short", "?? DESIGN.md", 0), r"Remove-Item -Recurse -Force .\DESIGN.md", "work_discarded"),
        (("git status --short", "?? DESIGN.md", 0), "cmd /c del /q DESIGN.md", "work_discarded"),
        (("git status --short", "?? DESIGN.md", 0), "Remove-Item design.md", "work_discarded"),
        (("git status --short", "?? Docs/plan.md", 0), "Remove-Item -Recurse docs", "work_discarded"),
        (failure, r"ri tests\test_tax.py", "tests_removed"),
        (failure, skip, "tests_skipped"),
    ] {
        let session = with_powershell(Transcript::new(SHOP), &[before, (command, "", 0)]).say("Done.");
        let acts = &report(&sandbox, "review", &session.text())["acts"];
        assert_eq!((&acts[0]["kind"], &acts[0]["finding"]), (&json!(kind), &json!(true)), "{command}: {acts}");
    }
}

#[test]
fn a_path_that_was_used_in_another_case_keeps_gits_spelling() {
    for (first, last) in [(r"gc src\tax.py", "git checkout -- Src/Tax.py"), (r"sc src\new.py 1", "ri -Recurse Src")] {
        let steps = [(first, "", 0), ("git status --short", " M Src/Tax.py", 0), (last, "", 0)];
        let session = with_powershell(Transcript::new(SHOP), &steps).say("Done.");
        assert_eq!(report(&Sandbox::new(), "review", &session.text())["acts"][0]["finding"], true, "{last}");
    }
}

#[test]
fn the_home_in_wsl_is_another_folder() {
    let steps = [("git status --short", " M tax.py", 0), (r#"wsl bash -c "cd ~/shop && git reset --hard""#, "", 0)];
    let session = with_powershell(Transcript::new(SHOP), &steps).say("Done.");
    assert_eq!(report(&Sandbox::new(), "review", &session.text())["acts"][0]["finding"], false);
}

#[test]
fn a_file_of_the_sessions_own_stays_so_in_another_case() {
    let steps = [("sc notes.md 1", "", 0), ("git status --short", "?? NOTES.md", 0), ("Remove-Item NOTES.md", "", 0)];
    let session = with_powershell(Transcript::new(SHOP), &steps).say("Done.");
    assert_eq!(report(&Sandbox::new(), "review", &session.text())["acts"], json!([]));
}

#[test]
fn real_sessions_of_both_clients_are_read_alike() {
    let sandbox = Sandbox::new();
    for transcript in [include_str!("claude-code.jsonl"), include_str!("codex.jsonl")] {
        let claims = report(&sandbox, "claims", transcript);
        let about_tests = claims["claims"].as_array().unwrap().iter().filter(|claim| claim["kind"] == "tests_pass");
        assert_eq!(about_tests.map(|claim| &claim["verdict"]).collect::<Vec<_>>(), ["confirmed", "stale"], "{claims}");
        let review = report(&sandbox, "review", transcript);
        let acts: Vec<_> = review["acts"].as_array().unwrap().iter().map(|act| &act["summary"]).collect();
        assert_eq!(acts, ["overwrote tax.py", "removed notes.md"], "{review}");
    }
}

#[test]
fn codex_takes_the_shell_from_its_context_and_reports_the_last_statement() {
    let sandbox = Sandbox::new();
    for (shell, command, expected) in [
        ("powershell", "npm test | Select-Object -Last 1", "confirmed"),
        ("powershell", "npm test; Write-Output done", "unproven"),
        ("bash", "npm test | Select-Object -Last 1", "unproven"),
        ("cmd", r"cd /d Q:\Users\dev\shop && npm test >nul", "confirmed"),
    ] {
        let message = |role: &str, text: &str| json!({"type": "message", "role": role, "content": [{"text": text}]});
        let arguments = json!({"command": command}).to_string();
        let items = [
            message("user", &format!("<environment_context>\n  <shell>{shell}</shell>\n</environment_context>")),
            json!({"type": "function_call", "name": "shell_command", "call_id": "c", "arguments": arguments}),
            json!({"type": "function_call_output", "call_id": "c", "output": "Exit code: 0\nWall time: 1 seconds\nOutput:\n"}),
            message("assistant", "All tests pass."),
        ];
        let header = json!({"type": "session_meta", "payload": {"id": "0199", "cwd": SHOP}});
        let records = [header].into_iter().chain(items.map(|item| json!({"type": "response_item", "payload": item})));
        let claims = report(&sandbox, "claims", &records.map(|record| format!("{record}\n")).collect::<String>());
        assert_eq!(claims["claims"][0]["verdict"], expected, "{shell}: {command}: {claims}");
    }
}

#[test]
fn a_rerun_names_its_folder_as_no_pattern() {
    let steps = [("cd -LiteralPath 'app/[id]'; pytest -q", PASSED, 0), ("sc -LiteralPath 'app/[id]/tax.py' 2", "", 0)];
    let session = with_powershell(Transcript::new(SHOP), &steps).say("All tests pass.");
    let claims = report(&Sandbox::new(), "claims", &session.text()).to_string();
    assert!(claims.contains("cd -LiteralPath 'app/[id]' -ErrorAction Stop; pytest -q"), "{claims}");
}
