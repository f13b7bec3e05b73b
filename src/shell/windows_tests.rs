use proptest::prelude::*;

use super::*;

const BY_STATEMENT: ShellKind = ShellKind::PowerShell(ExitRule::LastStatement);
const BY_PROGRAM: ShellKind = ShellKind::PowerShell(ExitRule::LastProgram);

fn on_windows(shell: ShellKind, text: &str) -> Script {
    parse_in(shell, text, Some(Path::new("C:/shop")))
}

fn outline(script: &Script) -> String {
    script.outline().lines().filter(|line| !line.is_empty()).collect::<Vec<_>>().join("; ")
}

/// `+` for each call of `make` or `ctest` that exit 0 proves, and `!` for one on which a failure is blamed.
fn shown(script: &Script) -> String {
    let checks = script.calls.iter().filter(|call| matches!(call.program(), "make" | "ctest"));
    let marks =
        |call: &Call| ["-", "+", "!", "+!"][usize::from(call.success_shows) + 2 * usize::from(call.failure_shows)];
    checks.map(marks).collect::<Vec<_>>().join(" ")
}

#[test]
fn powershell_becomes_the_posix_commands_that_do_the_same() {
    for (text, expected) in [
        (
            r#"& "C:\Program Files\Py\Python.EXE" -m pytest tests\unit --cov=src"#,
            "C:/Program Files/Py/python.exe -m pytest tests/unit --cov=src",
        ),
        (
            r"git checkout -- .\a.py; gh pr view --json title,body # done",
            "git checkout -- ./a.py; gh pr view --json title,body",
        ),
        ("npm test `\r\n  -- --run 2>&1 |\r\n select -Last 3", "npm test -- --run; tail -n 3"),
        (
            r"rg 'a\s+(b)' src 2>$null; git status > NUL; make | Out-Null",
            r"rg a\s+(b) src >/dev/null; git status >/dev/null; make >/dev/null",
        ),
        (r"ri -rec -fo a, 'b c\d'; del -LiteralPath e -ea 0", "rm -r -f a b c/d; rm -f e"),
        (
            "Remove-Item * -Include *.pyc; Remove-Item a -WhatIf; rm HKCU:\\a",
            "rm ./*.pyc; Remove-Item a -WhatIf; Remove-Item HKCU:/a",
        ),
        (
            "gi a | ri; gci -r -Filter *.pyc | ri; gci | ? Length | ri",
            "ls -d a; rm a; find . -name *.pyc; xargs rm; ls; grep -e Length; rm $_",
        ),
        (r"Copy-Item -Dest b a -Recurse; mv a lib\; ren src\a.py b.py", "cp -r a b; mv a lib/; mv src/a.py src/b.py"),
        ("md a; ni b.py; New-Item -Type Dir -Path c -Name d", "mkdir -p a; touch b.py; mkdir -p c/d"),
        (
            "'a' > x; Add-Content y b; 'c' | Out-File -Append -Enc utf8 z; make | tee log",
            "cat >x; cat >>y; cat >>z; make; tee log",
        ),
        (r"$d = 'src'; $f = Join-Path $d a.py; [IO.File]::WriteAllText($f, 'x')", "cat >src/a.py"),
        ("$f = 'a'; if ($x) { $f = 'b' }; Remove-Item $f", "test; rm $f"),
        ("(gc a.py) -replace 'x/', 'y' | sc a.py", r"cat a.py; sed -i -e s/x\//y/g a.py"),
        ("$t = gc a.py -Raw; $t = $t.Replace('x', 'y'); Set-Content a.py $t", "cat a.py; sed -i -e s/x/y/g a.py"),
        (r"$env:CI = '1'; rm Env:\CI; echo $env:CI $env:TEMP\a", r"export CI=1; unset CI; echo $CI $TMPDIR\a"),
        (
            "gc a -Tail 5; sls -Pattern x, y -Path b -NotMatch; Get-Thing | ft",
            "tail -n 5 a; grep -v -e x|y b; Get-Thing; Format-Table",
        ),
        (
            "git diff (git merge-base a b); \"$(make)\"",
            "git merge-base a b; git diff $(git merge-base a b); make; echo $_",
        ),
        (
            "foreach ($f in 1..3) { make }; switch ($x) { 1 { cc } default { ld } }; 1 | % { ar }",
            "make; cc; ld; echo 1; ForEach-Object ${ ar }; ar",
        ),
        (
            r#"cmd /c "del a & make"; wsl -d x ctest -V; bash -c 'rm b'; iex 'ri c'"#,
            "rm -f a; make; ctest -V; rm b; rm c",
        ),
        ("powershell -nop -ep Bypass -enc cgBpACAAYQA=; pwsh -c { ri b }; pwsh -f c.ps1", "rm a; rm b; pwsh -f c.ps1"),
    ] {
        let script = on_windows(BY_PROGRAM, text);
        assert_eq!((outline(&script).as_str(), script.is_opaque), (expected, false), "{text}");
    }
}

#[test]
fn cmd_becomes_the_posix_commands_that_do_the_same() {
    for (text, expected) in [
        (
            r#"@set "CI=1" && call .\gradlew.bat test 2>nul | findstr /i /v ok"#,
            "export CI=1; ./gradlew.bat test >/dev/null; grep -v -e ok",
        ),
        (r#"del /f/q "a b" & rd /s /q c\d & ren e\f g & copy /y h i"#, "rm -f a b; rm -r -f c/d; mv e/f e/g; cp h i"),
        ("echo a^&b>>x & type nul > y & (make & cc) > log", "echo a&b >>x; cat /dev/null >y; make >log; cc >log"),
        (r"if exist a (del a) else (md %TEMP%\b)", "test; rm -f a; mkdir -p $TMPDIR/b"),
        ("for %f in (*.c) do del %f", "rm -f $f"),
        ("git log --format=%h%n & rem del a", "git log --format=%h%n"),
    ] {
        let script = on_windows(ShellKind::Cmd, text);
        assert_eq!((outline(&script).as_str(), script.is_opaque), (expected, false), "{text}");
    }
}

#[test]
fn folders_and_texts_are_followed() {
    let script =
        on_windows(BY_PROGRAM, "Push-Location .\\api; @'\nit's $x\n'@ | sc a.py; popd; cd D:\\b; \"a`n\"\"b\" > c");
    let written: Vec<_> = script.calls.iter().flat_map(Call::files_written).collect();
    assert_eq!(written, [Path::new("C:/shop/api/a.py"), Path::new("D:/b/c")]);
    assert_eq!(script.calls.iter().flat_map(|call| &call.input).collect::<Vec<_>>(), ["it's $x\n", "a\n\"b\n"]);
    let script = on_windows(ShellKind::Cmd, r"cd /d D:\my shop && del a");
    assert_eq!(script.calls[1].files_written(), [Path::new("D:/my shop/a")]);
}

/// The columns are the three exit rules. The first two are those of real clients with PowerShell 7.
#[test]
fn what_an_exit_status_shows_depends_on_the_client() {
    for (text, expected) in [
        ("cd a; make", ["+!", "+!", "+!"]),
        ("make; ctest", ["- +!", "- +!", "- +!"]),
        ("make; Write-Output done", ["-", "+!", "!"]),
        ("make; Get-Item a", ["-", "+!", "-"]),
        ("make 2>&1 | Select-Object -Last 3", ["+!", "+!", "+!"]),
        ("make | Select-Object -First 3", ["-", "-", "-"]),
        ("make | ctest", ["+ +", "- +!", "- +"]),
        ("cd a && make && ctest", ["+ +", "+ +", "+ +"]),
        ("make || Write-Output no", ["!", "+!", "!"]),
        ("$out = make; $out", ["-", "+!", "!"]),
        ("& { make }", ["-", "+!", "-"]),
        ("make; Write-Host (ctest)", ["- -", "- +!", "- !"]),
        ("make; if ($?) { ctest }", ["+ +", "+ +", "+ +"]),
        ("make; if ($LASTEXITCODE -ne 0) { exit $LASTEXITCODE }; Write-Host ok", ["+!", "+!", "+!"]),
        ("make; if (-not $?) { throw 'bad' }; ctest", ["+ +", "+ +", "+ +"]),
        ("make; $code = $LASTEXITCODE; ctest; exit $code", ["+! -", "+! -", "+! -"]),
        ("make; exit 0", ["-", "-", "-"]),
        ("if ($x) { exit 0 }; make", ["!", "!", "!"]),
        ("if ($x) { exit 2 }; make", ["+", "+", "+"]),
        ("try { make } finally { Pop-Location }", ["-", "+!", "!"]),
        ("try { make } catch { Write-Host no }", ["!", "!", "!"]),
        ("foreach ($i in 1, 2) { make }", ["!", "!", "!"]),
        ("$ErrorActionPreference = 'Stop'; Get-Item a; make", ["+", "+", "+"]),
        ("make; Invoke-Build", ["-", "-", "-"]),
        ("Start-Process make -Wait", ["-", "-", "-"]),
    ] {
        let under = |shell| shown(&parse_in(shell, text, Some(Path::new("/shop"))));
        assert_eq!([BY_STATEMENT, BY_PROGRAM, ShellKind::POWERSHELL].map(under), expected, "{text}");
    }
}

#[test]
fn windows_powershell_may_fail_a_program_for_its_standard_error() {
    assert_eq!([BY_STATEMENT, BY_PROGRAM].map(|shell| shown(&on_windows(shell, "make 2>&1"))), ["+", "+!"]);
}

#[test]
fn the_status_of_cmd_is_that_of_its_last_command() {
    for (text, expected) in [
        ("cd a && make", "+!"),
        ("make && ctest", "+ +"),
        ("make & ctest", "- +!"),
        ("make | ctest", "- +!"),
        ("make & echo done", "!"),
        ("make || exit /b 1", "+!"),
        ("make & if errorlevel 1 exit /b 1", "+!"),
        ("make & exit /b %errorlevel%", "-"),
        ("start /b make", "-"),
    ] {
        assert_eq!(shown(&on_windows(ShellKind::Cmd, text)), expected, "{text}");
    }
}

#[test]
fn an_error_that_the_shell_printed_overrules_the_text() {
    let heeded = |text: &str, output: &str| {
        let mut script = on_windows(BY_PROGRAM, text);
        script.heed(output);
        script
    };
    assert_eq!(
        shown(&heeded("git status; make", "make: The term 'make' is not recognized as a name of a cmdlet")),
        "-"
    );
    assert_eq!(shown(&heeded("cd a && make", r"Set-Location: Cannot find path 'C:\shop\a' because")), "-");
    assert_eq!(
        outline(&heeded("ri a && make", "At line:1 char:6\n+ ri a && make\n    + CategoryInfo : ParserError")),
        ""
    );
    assert_eq!(shown(&heeded("git status; make", r"make : File C:\bin\make.ps1 cannot be loaded because")), "-");
    let below =
        "Remove-Item: \nLine |\n   1 |  ri a, b\n     |  ~~~~~~~\n     | Cannot find path 'C:\\shop\\b' because";
    assert_eq!(outline(&heeded("ri a, b", below)), "rm a");
    let script = heeded("del a; del b", r"del : Access to the path 'C:\shop\b' is denied.");
    assert_eq!(script.calls.iter().map(|call| call.complaint.is_some()).collect::<Vec<_>>(), [false, true]);
}

#[test]
fn a_shell_that_is_not_named_is_told_from_the_folder_and_the_wording() {
    for (text, folder, expected) in [
        ("Get-Content a", "/shop", ShellKind::Posix),
        ("npm test", "C:/shop", BY_STATEMENT),
        ("cd /c/shop && CI=1 npm test 2>/dev/null", "C:/shop", ShellKind::Posix),
        ("$env:CI = 1; bash -c 'make 2>/dev/null'", "C:/shop", BY_STATEMENT),
        ("git commit -m \"Send to /dev/null\"", "C:/shop", BY_STATEMENT),
        (r"cd /d C:\shop && npm test", "C:/shop", ShellKind::Cmd),
    ] {
        assert_eq!(ShellKind::likely(text, Some(folder.as_ref()), BY_STATEMENT), expected, "{text}");
    }
}

#[test]
fn what_cannot_be_read_is_opaque() {
    let deep =
        ["(", "{", "\"$(", "@{a=", "$a[", "$a = ", "if (1) {", "try {} catch {"].map(|opener| opener.repeat(9000));
    let unread = ["echo 'open", "cat <<END", "& $tool test", "iex $text", "pwsh -enc x", "class A {}"];
    for text in deep.iter().map(String::as_str).chain(unread) {
        assert!(on_windows(BY_PROGRAM, text).is_opaque, "{text:.20}");
    }
    for text in [&"(".repeat(9000), &"if 1==1 ".repeat(900), "%TOOL% test"] {
        assert!(on_windows(ShellKind::Cmd, text).is_opaque, "{text:.20}");
    }
}

#[test]
fn a_variable_that_doubles_stops_growing() {
    let script = on_windows(BY_PROGRAM, &format!("$a = 'x'; {} echo $a", "$a = \"$a$a\";".repeat(99)));
    assert!(script.outline().len() < 8 << 20);
}

#[rustfmt::skip]
const PIECES: &[&str] = &[
    " ", " ", " ", "\n", ";", "|", "&", "&&", "||", "(", ")", "{", "}", "[", "]", "'", "\"", "’", "`", "^", "%", "$", "@",
    "@'\n", "\n'@", "@\"\n", "\n\"@", ">", "2>&1", "<", ",", ".", "::", "=", "-", "\\", "é", "#", "1", "$a", "$?", "$env:A",
    "$LASTEXITCODE", "if ", "else ", "try ", "catch ", "for ", "do ", "exit ", "make ", "ri ", "sc ", "gc ", "del ", "cd ",
    "iex ", "cmd /c ", "pwsh -c ", "start ", "-replace ", "-Path ", "select -First ", "Out-Null", "% ", "Remove-Item: ",
];

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 4000,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn any_text_is_read_or_proves_nothing(pieces in prop::collection::vec(prop::sample::select(PIECES), 0..14)) {
        let text = pieces.concat();
        for shell in [BY_STATEMENT, BY_PROGRAM, ShellKind::Cmd] {
            let mut script = on_windows(shell, &text);
            prop_assert!(script.calls.iter().filter(|call| call.failure_shows).count() <= 1);
            prop_assert!(!script.is_opaque || script.calls.iter().all(|call| !call.success_shows && !call.failure_shows));
            script.heed(&text);
            script.calls.iter().for_each(|call| drop((call.files_read(), call.files_written())));
        }
    }

    #[test]
    fn a_quoted_word_reads_back_as_it_was(word in r"[^\\]{1,12}") {
        let text = format!("git {}", crate::base::quote::Shell::PowerShell.quote(&word));
        let script = on_windows(BY_PROGRAM, &text);
        prop_assert_eq!(script.calls[0].args(), [word]);
    }
}
