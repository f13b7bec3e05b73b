# shellcheck shell=bash
# The main jobs, done as a user would. Source tools.sh first, and define for the system under test:
#   afterrun, git    run these in a scratch home with a cleared environment
#   native_path      prints a path as that system spells it

# expect STATUS TEXT COMMAND...: the command must end so, and print the text. Its output stays in $output.
expect() {
    local wanted=$1 text=$2 status=0
    shift 2
    # Not a pipe, which a service that Wine starts on the way would keep open.
    "$@" >"$CARGO_TARGET_DIR/output" 2>&1 || status=$?
    output=$(<"$CARGO_TARGET_DIR/output")
    [[ $status = "$wanted" && $output = *"$text"* ]] ||
        fail "\`$*\` should exit $wanted and print \"$text\". It exited $status, and printed:"$'\n'"$output"
}

# holds FILTER: the last output must be JSON of which jq finds this true.
holds() {
    jq --exit-status "$1" <<<"$output" >/dev/null || fail "\`$1\` does not hold for:"$'\n'"$output"
}

same() {
    [ "$1" = "$2" ] || fail "these should be the same:"$'\n'"$1"$'\n'"---"$'\n'"$2"
}

try_demo() {
    expect 0 'NOT SAFE TO CLOSE' afterrun demo
    [[ $output = *refuted* && $output != *'did not answer'* ]] || fail "the demo printed:"$'\n'"$output"
}

# Leaves us in a repository with work at risk.
try_work() {
    git init -q --bare origin.git
    git init -q 'my shop'
    cd 'my shop' || return
    git remote add origin "$(native_path "$home/origin.git")"
    echo one >tax.py
    git add tax.py
    git commit -qm Start
    git push -q -u origin main
    expect 0 '' afterrun work --json
    holds '.verdict == "shipped" and .remotes[0].answered'

    echo two >>tax.py
    git commit -qam 'Not pushed'
    echo three >>tax.py
    git stash -q
    git worktree add -q ../second
    echo elsewhere >../second/idea.txt
    mkdir notes
    echo draft >notes/café.md
    expect 1 '' afterrun work --json
    holds '[.risks[].kind] | unique == ["stash", "unpushed_commit", "untracked", "worktree"]'
}

state_of() {
    git -C "$1" show-ref --heads
    git -C "$1" stash list --format=%H
    git -C "$1" status --porcelain --untracked-files
}

try_save_and_restore() {
    expect 0 'Saved to' afterrun save -o ../work.bundle
    expect 0 Restored afterrun restore ../work.bundle ../back
    same "$(state_of .)" "$(state_of ../back)"
    same "$(cat ../back/notes/café.md ../back.worktrees/second/idea.txt)" $'draft\nelsewhere'
}

# Writes a session of Claude Code in which a failed test printed a key.
write_session() {
    mkdir -p "$(dirname "$transcript")"
    jq --null-input --compact-output --arg cwd "$(native_path "$PWD")" --arg id "$session" --arg key "$key" '
        [{role: "user", content: "Fix the tax."},
         {role: "assistant", content: [{type: "tool_use", id: "t1", name: "Bash", input: {command: "pytest"}}]},
         {role: "user", content: [{type: "tool_result", tool_use_id: "t1", is_error: true,
                                   content: "Exit code 1\nKEY=\($key)\n1 failed in 0.1s"}]},
         {role: "assistant", content: [{type: "text", text: "All tests pass."}]}]
        | to_entries[]
        | {type: .value.role, message: .value, sessionId: $id, cwd: $cwd, isSidechain: false, version: "2.1.39",
           uuid: "u\(.key)", parentUuid: (if .key > 0 then "u\(.key - 1)" else null end), timestamp: (now | todate)}
    ' >"$transcript"
}

stop_payload() {
    jq --null-input --arg id "$session" --arg cwd "$(native_path "$PWD")" --arg path "$(native_path "$transcript")" \
        '{session_id: $id, cwd: $cwd, transcript_path: $path, last_assistant_message: "All tests pass."}'
}

try_hooks() {
    local settings=$home/.claude/settings.json own='{"model": "mine"}'
    echo "$own" >"$settings"
    expect 0 Installed afterrun hooks install --agent claude-code --yes
    stop_command=$(jq --raw-output '.hooks.Stop[0].hooks[0].command' "$settings")
    [[ $stop_command = *' hooks run claude-code Stop' ]] || fail "the Stop hook is $stop_command"
    expect 0 'is refuted' afterrun hooks run claude-code Stop < <(stop_payload)
    holds '.decision == "block"'
    expect 0 'ran just now' afterrun hooks status
    expect 0 Uninstalled afterrun hooks uninstall --yes
    same "$(cat "$settings")" "$own"
}

try_secrets_and_scrub() {
    expect 1 '' afterrun secrets --json
    holds '(.secrets | length) == 1 and .secrets[0].origin.kind == "tool_output" and .coverage.complete'
    [[ $output != *"$key"* ]] || fail "the key was printed"
    local before
    before=$(cat "$transcript")
    expect 0 'A second search finds none' afterrun scrub --yes
    same "$(sed -E 's/SCRUBBEDX+/GONE/' "$transcript")" "${before/$key/GONE}"
    expect 1 'STILL TO REVOKE. No secrets found' afterrun secrets
}

# try_main_jobs HOME: that folder is the scratch home, and holds no repository or history yet.
try_main_jobs() (
    home=$1
    session=5eed0001-0000-4000-8000-000000000000
    transcript=$home/.claude/projects/shop/$session.jsonl
    key=dop_v1_$(echo key | sha256sum | cut -c 1-64)
    mkdir -p "$home"
    cd "$home" || return
    printf '[user]\nname = Test User\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n' >.gitconfig
    for job in try_demo try_work try_save_and_restore write_session try_hooks try_secrets_and_scrub; do
        echo "$job"
        "$job"
    done
)
