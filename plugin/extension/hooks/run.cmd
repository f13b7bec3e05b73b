@rem 2>/dev/null; exec sh "${BASH_SOURCE%.cmd}" "$@" # To cmd, this is a remark.
@echo off
rem run.cmd AGENT EVENT: what `run` does, for Windows.
rem Gemini CLI has one command line for bash and PowerShell, so both start this file, and bash leaves at its first line.
setlocal
rem A bare name would be looked for in the project first.
set "folders=%PATH%;%USERPROFILE%\.local\bin;%USERPROFILE%\.cargo\bin;%LOCALAPPDATA%\afterrun\bin"
set "program="
for %%P in (afterrun.exe afterrun.cmd) do if not defined program set "program=%%~$folders:P"
if not defined program goto missing
endlocal & call "%program%" hooks run %1 %2 --plugin
exit /b 0

:missing
if not "%2"=="SessionStart" exit /b 0
"%SystemRoot%\System32\findstr.exe" /r "source...*startup" >nul
if not errorlevel 1 echo {"systemMessage": "afterrun is not installed, so its plugin checks nothing in this session. Install the program, or disable the plugin."}
exit /b 0
