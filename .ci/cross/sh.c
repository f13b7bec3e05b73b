/* Stands in for sh, through which git reaches a remote that is a folder. MSYS2's hangs under Wine.
   It runs one program with quoted words, and refuses all else. */
#include <stdio.h>
#include <wchar.h>
#include <windows.h>

static wchar_t line[32768];

static int refuse(void) {
    fputs("cannot start sh: its stand-in runs only one plain command\n", stderr);
    return 127;
}

int wmain(int count, wchar_t **arguments) {
    if (count < 3 || count > 4 || wcscmp(arguments[1], L"-c") || wcslen(arguments[2]) >= ARRAYSIZE(line))
        return refuse();
    /* Single quotes become the double ones of a Windows command line. */
    wchar_t *end = line;
    BOOL is_quoted = FALSE;
    for (const wchar_t *at = arguments[2]; *at; at++) {
        if (*at == L'"' || (!is_quoted && wcschr(L"|&;<>()$`\\*?#\n", *at)))
            return refuse();
        is_quoted ^= *at == L'\'';
        *end++ = *at == L'\'' ? L'"' : *at;
    }
    STARTUPINFOW start = {.cb = sizeof start, .dwFlags = STARTF_USESTDHANDLES};
    start.hStdInput = GetStdHandle(STD_INPUT_HANDLE);
    start.hStdOutput = GetStdHandle(STD_OUTPUT_HANDLE);
    start.hStdError = GetStdHandle(STD_ERROR_HANDLE);
    PROCESS_INFORMATION child;
    if (!CreateProcessW(NULL, line, NULL, NULL, TRUE, 0, NULL, NULL, &start, &child))
        return refuse();
    DWORD status;
    WaitForSingleObject(child.hProcess, INFINITE);
    GetExitCodeProcess(child.hProcess, &status);
    return (int)status;
}
