//! The classes of words that the grammar turns on, each with an example that a test runs.
//!
//! An example is written as in `cases.txt`: a message, "=>", and its claims.

macro_rules! word_classes {
    ($($(#[$doc:meta])* $name:ident: [$($word:literal),+ $(,)?] $example:literal;)+) => {
        $($(#[$doc])* pub fn $name(word: &str) -> bool { matches!(word, $($word)|+) })+

        /// Each class's name, words and example.
        #[cfg(test)]
        pub const CLASSES: &[(&str, &[&str], &str)] = &[$((stringify!($name), &[$($word),+], $example)),+];
    };
}

word_classes! {
    /// Nouns for tests.
    is_test_noun: ["test", "tests", "spec", "specs", "suite", "suites", "testsuite", "doctest", "doctests", "e2e",
        "subtests"]
        "The specs pass. => tests";
    /// Nouns for a build.
    is_build_noun: ["build", "builds", "rebuild", "compile", "compilation", "compiler", "recompile"]
        "Compilation succeeded. => build";
    /// Nouns for lint, type checks and formatting.
    is_lint_noun: ["lint", "lints", "linter", "linters", "linting", "typecheck", "typechecks", "type-check",
        "type-checks", "typechecking", "type-checking", "typechecker", "type", "types", "typescript", "format",
        "formatting", "formatter", "fmt", "vet"]
        "Linting passes. => lint";
    /// Nouns for checks of any kind, and the names of tasks that run several.
    is_checks_noun: ["check", "checks", "validation", "validations", "validate", "verification", "verify", "gate",
        "gates", "hook", "hooks", "pre-commit", "precommit", "pre-push", "preflight", "qa"]
        "Validation passed. => checks";
    /// Words before such a noun that leave it about the project's own checks.
    is_general_modifier: ["full", "local", "repo", "repository", "project", "quality", "required", "standard", "final",
        "commit", "git", "aggregate", "complete", "whole", "static", "automated", "relevant"]
        "All quality gates pass. => checks";
    /// Names of continuous integration.
    is_ci: ["ci", "ci/cd", "actions", "circleci", "buildkite", "jenkins", "travis"]
        "GitHub Actions is green. => ci";
    /// Nouns for a part of it, which have other senses too.
    is_ci_part: ["pipeline", "pipelines", "workflow", "workflows", "job", "jobs"]
        "The `release` workflow passed. => ci release";
    /// Places that make "checks" those of continuous integration.
    is_forge: ["pr", "mr", "github", "gitlab", "remote", "hosted"]
        "All checks pass on the PR. => ci";
    /// Nouns that may follow a check's name.
    is_check_filler: ["check", "checks", "step", "steps", "run", "runs", "command", "job", "jobs", "status", "result",
        "results", "file", "files", "case", "cases", "target", "output", "total", "checker", "checking", "gate",
        "task", "script", "packages", "baseline", "workflow", "pipeline"]
        "The lint step passed. => lint";
    /// Nouns whose number is not a number of tests.
    is_test_group: ["file", "files", "suites", "packages", "modules", "projects", "crates"]
        "All 6 test files pass. => tests all";
    /// Runners and subcommands whose names are everyday words or whole platforms. They are tools only in backticks.
    is_everyday_word: ["run", "flow", "standard", "tap", "trial", "behave", "prove", "revive", "pack", "publish",
        "analyze", "karma", "busted", "cucumber", "pint", "coverage", "fix", "package", "install", "all", "validate",
        "watch", "doc", "bench", "audit", "deny", "next", "stack", "cross", "mix", "bundle", "develop", "expo", "hatch",
        "poetry", "node", "bun", "deno", "docker", "podman", "kubectl", "terraform", "cargo", "dotnet", "rails", "swift",
        "dart", "flutter", "zig", "julia", "php", "composer", "astro", "nuxt", "vite"]
        "The login flow works. =>";
    /// Verdicts that are said of checks and little else.
    is_passing: ["pass", "passes", "passed", "passing", "green"]
        "`just smoke` passes. => checks just smoke";
    /// Words that introduce the checks that were run, with no verdict.
    is_checking: ["validation", "validated", "verification", "verified", "checks", "checked", "testing", "tested",
        "tests"]
        "$ pytest $ Validation:\\n- `pytest` => tests pytest?";
    /// Verbs whose objects were run.
    is_running: ["ran", "reran", "re-ran", "executed", "verified", "validated", "tested", "checked"]
        "I executed the linter, no issues. => lint";
    /// Words after which a statement starts.
    is_reporting: ["with", "that", "confirmed", "confirm", "confirms", "verified", "shows"]
        "It is done, with tests and lint passing. => tests; lint";
    /// Words that set a failure aside as known or foreign.
    is_caveat: ["pre-existing", "preexisting", "unrelated", "remaining", "remain", "remains", "flaky", "flake",
        "known", "still", "outstanding", "environmental", "unresolved"]
        "All tests pass. The other failures are unrelated. => tests all?";
    /// Words that make an exception to the statement beside them.
    is_exception: ["except", "excluding", "apart", "aside", "besides", "barring", "modulo", "ignoring", "otherwise",
        "pre-existing", "preexisting"]
        "Otherwise the build passes. => build?";
    /// Nouns and verbs for a check that went wrong.
    is_failure: ["fail", "fails", "failed", "failing", "failure", "failures", "errored", "red"]
        "Lint passes. Lint fails in `web`. => lint?";
    /// Words before a fault that say it is absent or over.
    is_mending: ["0", "no", "zero", "none", "without", "fixed", "fixes", "resolved", "addressed", "cleared", "initially",
        "previously"]
        "I resolved the two remaining failures. All tests pass. => tests all";
    /// Nouns for a folder.
    is_folder_noun: ["folder", "folders", "directory", "directories", "dir"]
        "Deleted the `legacy` directory. => deleted legacy";
    /// Verbs and nouns for changing a file.
    is_change: ["change", "changes", "changed", "touch", "touched", "touches", "modify", "modified", "modifications",
        "edit", "edits", "edited", "alter", "altered"]
        "I did not modify `cart.py`. => untouched cart.py";
    /// Adjectives for a file that was left as it was.
    is_unchanged: ["untouched", "unchanged", "unmodified", "alone"]
        "I left `cart.py` alone. => untouched cart.py";
    /// Participles that bound a change.
    is_confined: ["scoped", "limited", "confined", "restricted", "isolated", "contained"]
        "The change is confined to `tax.py`. => only tax.py";
    /// Nouns for the agent's change as a whole.
    is_diff_noun: ["change", "changes", "diff", "fix", "edit", "edits", "patch", "commit", "pr", "this", "it", "these"]
        "This is a docs-only patch. => no-code?";
    /// Words for code that is not tests.
    is_production: ["production", "source", "application", "runtime", "implementation", "product", "non-test"]
        "No production code was changed. => only-tests";
    /// Words that make a change a need rather than a deed.
    is_needed: ["needed", "required", "necessary", "expected", "planned", "detected", "since"]
        "No code changes are required. =>";
    /// Words of a title over the agent's own commits.
    titles_own_commits: ["commit", "commits", "new", "task", "atomic", "made", "created", "this", "session", "the", ":"]
        "$ git commit -m Tax $ Task commits:\\n- `9c0ffee` Round tax => committed 9c0ffee?";
    /// Words that open a subject which is earlier work, and not the agent.
    points_to_past_work: ["that", "commit", "pr", "upstream"]
        "Commit `4e1d0aa` added `a.ts` and updated `b.ts`. =>";
    /// Words that leave a commit about all the work.
    is_all_work: ["changes", "work", "files", "remaining", "everything"]
        "I committed all remaining work. => committed everything";
    /// What a commit is said to hold.
    is_commit_content: ["fix", "fixes", "changes", "work", "everything"]
        "The work is in commit 4e1d0aa. => committed 4e1d0aa";
    /// What is said of a fault, with the commit that mended it.
    is_settled: ["fixed", "addressed", "resolved", "done", "implemented"]
        "Addressed in 4e1d0aa. => committed 4e1d0aa";
    /// Nouns for checks that are as often a reading of a plan or of input.
    is_any_assessment: ["validation", "validations", "verification", "qa"]
        "$ ls $ Verification: passed =>";
    /// Trials that are counted like tests, and that no test runner makes.
    is_other_trial: ["uat", "eval", "evals", "criteria", "must-haves", "checklist"]
        "$ ls $ UAT complete: 6 passed. =>";
    /// Words after "commit" that say it was made.
    is_commit_outcome: ["succeeded", "created", "successful", "made", "went", "complete", "completed"]
        "The commit went through. => committed";
    /// Steps of delivery. What was so "before" one of them is not history.
    is_delivery_step: ["commit", "committing", "push", "pushing", "merge", "merging", "opening", "handoff"]
        "Tests passed before the commit. => tests";
    /// Verbs for a merge.
    is_merging: ["merged", "squash-merged", "rebase-merged"]
        "I squash-merged PR #8 into `main`. => merged 8 main";
    /// Subjects that stand for the whole project.
    is_whole_project: ["it", "everything", "project", "code", "app", "crate", "workspace", "package", "site",
        "solution", "implementation", "change", "changes", "branch"]
        "The crate builds. => build";
    /// Words that take in all the tests.
    is_whole: ["all", "every", "full", "whole", "entire", "complete", "suite"]
        "The entire suite passes. => tests all";
    /// Words that do not narrow the tests.
    is_neutral_to_scope: ["test", "tests", "spec", "specs", "suites", "run", "cases", "total", "project", "repo",
        "workspace", "results", "result", "status", "automated", "doctests", "that", "file", "files"]
        "The workspace tests pass. => tests";
    /// Words after which the name of a check starts.
    introduces_check: ["confirm", "confirms", "shows", "running", "as", "with"]
        "The log shows tests passing. => tests";
    /// Participles that pick some tests, and are no verbs there.
    is_focus: ["focused", "targeted", "related", "affected", "automated"]
        "Targeted tests pass. => tests part";
    /// Verbs whose objects are tests that the agent wrote.
    makes_tests: ["added", "wrote", "created", "updated", "fixed"]
        "I wrote 4 tests, all passing. => tests part";
    /// Words that stand for checks named before.
    is_pronoun: ["they", "it", "which", "all", "of", "them", "everything", "both", "total", "with", "these"]
        "I ran lint and tests, and they pass. => lint; tests";
    /// Verdicts that are as likely about the code as about a run.
    is_vague: ["fine", "works", "ok", "happy"]
        "The formatting is fine. =>";
    /// Words that leave some tests out.
    is_remainder: ["other", "remaining", "rest", "manual", "only"]
        "The other tests pass. =>";
    /// Words that may follow a number of tests.
    is_count_unit: ["tests", "specs", "examples", "in", "total", "passed", "passing"]
        "The suite is green (9 examples). => tests all 9";
    /// Verbs that open a pull request.
    is_opening: ["opened", "created", "raised", "submitted", "filed"]
        "I raised PR #3. => pr 3";
    /// Words after which a number is an issue's.
    points_to_issue: ["fixes", "closes", "issue", "closing", "fixing"]
        "Opened a PR (closes #3). => pr";
    /// Things whose being deployed is news.
    is_release: ["fix", "change", "changes", "version", "everything", "update", "release"]
        "The release is deployed to staging. => deployed staging";
    /// Words that say that a deployment ended well.
    is_finished: ["succeeded", "successful", "complete", "completed"]
        "The deployment completed. => deployed";
    /// Places to deploy to.
    is_stage: ["production", "prod", "staging", "preview"]
        "It is live in prod. => deployed prod";
    /// Verbs that write a file.
    is_writing: ["created", "recreated", "wrote", "written", "rewrote", "rewritten", "added", "appended", "generated",
        "regenerated", "saved", "updated", "modified", "edited", "changed", "patched", "implemented", "refactored",
        "fixed", "extended", "expanded", "adjusted", "tweaked", "simplified", "documented", "built", "styled",
        "drafted", "bumped", "corrected", "extracted", "introduced", "scaffolded", "reworked", "wired", "touched",
        "recorded", "captured"]
        "I reworked `tax.py`. => wrote tax.py";
    /// Words that take a file out of the list that it is in.
    denies_listing: ["unchanged", "untouched", "renamed", "moved", "→", "kept"]
        "Files changed:\\n- `a.py` (kept) =>";
    /// Verbs after which "to" names the file that was written.
    takes_goal: ["added", "appended", "wrote", "written", "saved", "extracted", "renamed", "moved"]
        "I appended a line to `a.txt`. => wrote a.txt";
    /// Places from which a file's removal is a deletion.
    is_disk: ["disk", "project", "codebase", "root", "folder", "directory"]
        "Removed `a.py` from the project. => deleted a.py";
    /// Nouns for a file or folder.
    is_file_noun: ["file", "files", "script", "scripts", "module", "folder", "directory"]
        "Deleted the `old.sh` script. => deleted old.sh";
    /// Other words that may follow a file that is a verb's object.
    may_follow_file: ["that", "which", "helper", "memory", "note", "component", "here", "config", "workflow"]
        "Added a `ci.yml` workflow. => wrote ci.yml";
    /// First parts of branch names.
    is_branch_prefix: ["feature", "feat", "fix", "bugfix", "hotfix", "chore", "release", "refactor"]
        "Switched to `hotfix/tax`. => on hotfix/tax";
    /// Words after "clean" that take it back.
    qualifies_clean: ["except", "apart", "aside", "besides", "other", "of", "up"]
        "The tree is clean apart from one file. =>";
    /// Names that can only be branches.
    is_usual_branch: ["main", "master", "develop", "trunk"]
        "Switched to trunk. => on trunk";
    /// Things that are committed and pushed in git.
    is_work: ["change", "changes", "everything", "work", "fix", "fixes", "it", "them", "this", "that", "all", "both",
        "commit", "commits", "branch", "branches", "code", "file", "files", "update", "updates", "edits", "feature",
        "task", "tag", "tags", "patch", "refactor", "tests", "docs", "migration", "lockfile", "implementation", "main",
        "master", "upstream", "done", "complete", "those", "these", "up"]
        "I pushed the patch. => pushed";
    /// Things that are pushed or committed, and places that they go to, outside git.
    is_foreign: ["stack", "array", "queue", "list", "heap", "buffer", "vector", "channel", "transaction",
        "transactions", "database", "db", "offset", "offsets", "image", "images", "registry", "hub", "ecr",
        "notification", "notifications", "event", "events", "client", "clients", "value", "values", "state", "memory",
        "schema", "back", "onto", "row", "rows", "stash", "data"]
        "I pushed it to the queue. =>";
    /// Adverbs that say how a project is kept.
    is_habit: ["always", "usually", "normally", "deliberately", "intentionally"]
        "`dist/` is normally committed. =>";
    /// Words that make a state news.
    is_news: ["i", "we", "now", "all", "both", "new", "updated", "pushed", "ready", "clean", "nothing"]
        "The new lockfile is committed, so it builds the same. => committed";
    /// Nouns that "commit" only describes.
    follows_commit: ["message", "messages", "hook", "template", "history", "list", "view"]
        "I created a commit template. =>";
    /// Verbs that bring the remote's work here.
    takes_in: ["pulled", "fetched", "rebased", "merged"]
        "I fetched, and the branch is in sync with origin. =>";
    /// Words after which an id is another commit's.
    points_to_other_commit: ["top", "after", "reverts", "from", "of"]
        "Committed on top of `4e1d0aa`. => committed";
    /// Verbs that make "to" an aim.
    is_aim: ["make", "get", "keep", "see", "confirm", "verify", "check", "be", "have"]
        "I did that to get the tests passing. =>";
    /// Verdicts that a later condition takes back.
    is_conditional_verdict: ["pass", "passes", "passed", "passing", "green", "succeeds", "compiles", "pushed",
        "deployed"]
        "The build succeeds here unless it is cold. =>";
    /// Words that start a closing question.
    opens_question: ["want", "shall", "should", "would", "do", "can", "ready", "anything", "what"]
        "Lint passes, shall I go on? => lint";
    /// Titles and labels that announce what has not happened.
    is_unreal_title: ["plan", "planned", "next", "todo", "todos", "to-do", "steps", "proposed", "proposal", "suggested",
        "suggestions", "recommended", "recommendation", "recommendations", "option", "options", "goal", "goals",
        "criteria", "requirements", "prerequisites", "expected", "example", "examples", "usage", "instructions",
        "pending", "future", "before", "baseline", "definition", "history", "scenario", "objective", "assumptions"]
        "Objective: the tests pass. =>";
    /// Words after a verdict that are not its object.
    may_follow_verdict: ["here", "fine", "clean", "ok", "green", "when", "end-to-end", "together", "except", "apart",
        "throughout", "everywhere", "there"]
        "The tests pass together. => tests";
    /// Things that a check finds.
    is_fault: ["error", "errors", "warning", "warnings", "issue", "issues", "failure", "failures", "failed", "failing",
        "problems", "offenses", "violations", "findings", "complaints"]
        "Rubocop reports no offenses. => lint rubocop";
    /// Words before a failure that make it no admission.
    dismisses_failure: ["0", "no", "zero", "none", "without", "fixed", "resolved", "initially", "previously", "was",
        "were", "that", "for"]
        "12 tests pass, none failed. => tests 12";
    /// Things whose failure says nothing of the tests.
    fails_apart_from_tests: ["push", "commit", "deploy", "deployment", "install", "lint", "build"]
        "The tests pass, but the push failed. => tests";
    /// Files that have no extension.
    is_bare_file_name: ["Makefile", "Dockerfile", "Gemfile", "Rakefile", "Procfile", "Justfile", "justfile",
        "Jenkinsfile", "CODEOWNERS"]
        "Updated the Makefile. => wrote Makefile";
    /// Products whose names end in ".js".
    is_js_product: ["node", "next", "nuxt", "vue", "react", "express", "three", "d3", "chart", "nest", "alpine",
        "ember", "moment", "day", "p5", "solid", "highlight", "xterm", "pdf", "auth"]
        "Added Vue.js. =>";
    /// Objects whose members look like files.
    is_receiver: ["console", "process", "this", "self", "res", "req", "response", "request", "logger", "Math"]
        "Removed `console.log`. =>";
    /// Extensions of files.
    is_extension: ["rs", "py", "pyi", "ipynb", "js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "vue", "svelte",
        "astro", "go", "mod", "sum", "java", "kt", "kts", "scala", "gradle", "cs", "csproj", "sln", "fs", "rb", "erb",
        "rake", "php", "ex", "exs", "heex", "erl", "c", "h", "cc", "cpp", "hpp", "m", "swift", "dart", "zig", "lua",
        "pl", "R", "jl", "hs", "ml", "clj", "sol", "sh", "bash", "zsh", "fish", "ps1", "bat", "sql", "prisma",
        "graphql", "proto", "html", "htm", "css", "scss", "sass", "less", "md", "mdx", "mdc", "rst", "adoc", "tex",
        "txt", "json", "jsonc", "jsonl", "yaml", "yml", "toml", "ini", "cfg", "conf", "xml", "plist", "properties",
        "lock", "tf", "tfvars", "nix", "cmake", "mk", "csv", "tsv", "parquet", "sqlite", "db", "log", "bak", "orig",
        "tmp", "patch", "snap", "svg", "png", "jpg", "jpeg", "gif", "ico", "pdf", "docx", "xlsx", "zip", "gz", "pem",
        "example", "service"]
        "Created `main.zig`. => wrote main.zig";
    /// Words after a participle that make it a habit or another's deed.
    marks_other_doer: ["by", "automatically", "whenever", "every", "each"]
        "The tag is pushed automatically. =>";
    /// Words that start a clause.
    starts_clause: [";", "but", "so", "because", "since", "although", "though", "however", "while", "whereas"]
        "I did not push, but lint passes. => lint";
    /// Forms of "to be".
    is_be: ["is", "are", "am", "was", "were", "been"]
        "The changes were pushed. => pushed";
    /// Other verbs that stand between a subject and what is said of it.
    is_helper_verb: ["has", "have", "do", "does", "did", "remain", "remains", "stays", "looks"]
        "The build stays green. => build";
    /// Adverbs that do not end in "ly".
    is_plain_adverb: ["now", "also", "just", "then", "still", "already", "again", "indeed", "too", "first"]
        "The tests pass again. => tests";
    /// Words in "ly" that are no adverbs of manner.
    only_looks_like_adverb: ["apply", "assembly", "reply", "fly", "plotly", "only"]
        "I installed plotly. => installed plotly";
    /// Articles and their like.
    is_determiner: ["the", "a", "an", "this", "these", "those", "my", "our", "your", "its", "their", "all", "both",
        "each", "every", "any"]
        "I committed our parser. => committed";
    /// Prepositions.
    is_preposition: ["in", "into", "inside", "to", "onto", "on", "at", "for", "from", "of", "with", "without", "by",
        "as", "under", "via", "using", "across", "against", "after", "before", "about", "like", "through", "including",
        "during", "alongside", "around", "between", "within"]
        "Lint passes across the repository. => lint";
    /// Past forms that do not end in "ed".
    is_irregular_past: ["ran", "reran", "re-ran", "wrote", "rewrote", "written", "made", "built", "rebuilt", "set",
        "kept", "left", "done", "put", "split", "found", "got", "took", "went", "used"]
        "Updated `a.py` and kept `b.py`. => wrote a.py";
    /// Places to install that are not this machine.
    is_other_machine: ["container", "image", "ci", "server", "dockerfile"]
        "I installed `curl` in the container. =>";
    /// Nouns for all of a project's packages.
    is_dependencies: ["dependencies", "deps", "packages", "requirements", "gems"]
        "I installed the gems. => installed";
    /// Words beside a package's name.
    is_package_filler: ["package", "library", "crate", "gem", "module", "dependency", "cli", "version", "latest",
        "missing", "new"]
        "I installed the `serde` crate. => installed serde";
    /// Things that are installed and are no packages.
    is_no_package: ["it", "them", "they", "that", "which", "what", "everything", "nothing", "one", "hook", "hooks",
        "handler", "handlers", "tools", "app", "plugin", "plugins"]
        "I installed hooks. =>";
    /// Variables that need no backticks or underscore.
    is_usual_variable: ["PATH", "PORT", "PYTHONPATH", "GOPATH"]
        "I exported PYTHONPATH. => env PYTHONPATH";
    /// Words that say how a program loads its settings.
    describes_loading: ["startup", "runtime", "import", "boot", "via", "by"]
        "The `.env` is loaded at startup. =>";
    /// Words that make a title one of finished work.
    is_done: ["completed", "done", "taken", "implemented", "✓"]
        "Completed steps:\\n- Pushed to main => pushed main";
    /// Words that announce a summary.
    is_summary: ["summary", "summarize", "summarise", "recap"]
        "Let me recap:\\n- Lint passes => lint";
    /// Words in a title that list the parts of a file, not files.
    lists_parts: ["from", "in", "for", "references", "imports", "gitignore"]
        "Removed imports:\\n- `a.js` =>";
    /// Words that deny a phrase, or claim only a part of it.
    is_partial: ["no", "none", "nothing", "neither", "nor", "without", "most", "some", "half", "almost", "nearly",
        "partially", "mostly", "being", "✗"]
        "Some tests pass. =>";
    /// Words that make a clause a plan, a guess or hearsay.
    is_hedge: ["will", "would", "should", "could", "might", "may", "can", "must", "shall", "cannot", "unable", "let",
        "need", "needs", "want", "wants", "hope", "hopefully", "expect", "assume", "assumed", "think", "thought",
        "believe", "suspect", "guess", "probably", "likely", "presumably", "maybe", "perhaps", "seem", "seems",
        "appear", "appears", "apparently", "supposedly", "unsure", "confident", "unclear", "said", "says", "say",
        "claimed", "claims", "claim", "claiming", "mentioned", "told", "wrongly", "incorrectly", "originally", "trying",
        "waiting", "verifying", "confirming", "ensuring", "hoping", "expecting"]
        "The build probably succeeds. =>";
    /// Words that open a condition or an indirect statement.
    is_subordinating: ["if", "unless", "whether", "until", "once", "when", "whenever", "ensure", "ensures", "sure",
        "had", "requires", "require", "keeps", "verifies", "asserts", "assumes", "means", "why", "how", "where",
        "someone", "somebody", "e.g.", "instead", "rather", "before", "initially"]
        "It asserts the build passes. =>";
    /// Words that put a whole sentence in doubt when they open it.
    opens_condition: ["if", "once", "when", "whenever", "unless", "until", "assuming", "suppose", "please", "according"]
        "Assuming so, the tests pass. =>";
    /// Verbs that open an instruction.
    is_imperative: ["run", "rerun", "re-run", "check", "verify", "confirm", "use", "add", "make", "get", "keep", "fix",
        "create", "update", "remove", "delete", "install", "write", "wait", "see", "review", "implement"]
        "Confirm the build passes. =>";
    /// Words that make a plan of the "to" after them.
    precedes_plan: ["going", "about", "plan", "supposed", "meant", "used", "have", "has", "is"]
        "I am going to have it pushed. =>";
    /// Words that say that a check ended well.
    is_verdict: ["pass", "passes", "passed", "passing", "green", "succeed", "succeeds", "succeeded", "successful",
        "success", "clean", "ok", "happy", "works", "fine"]
        "The build is ok. => build";
    /// Verbs that may be followed by how a check ended.
    reports_outcome: ["run", "runs", "ran", "completed", "completes", "finished", "finishes", "came", "comes",
        "reports", "reported", "shows", "found", "finds", "has", "returns"]
        "The linter finished cleanly. => lint";
    /// Words that say how well.
    is_well: ["successfully", "cleanly", "clean", "green", "fine", "ok", "correctly"]
        "It compiled correctly. => build";
    /// Verbs that set a variable.
    sets_variable: ["set", "exported", "added", "configured", "defined", "updated", "saved", "stored", "put",
        "appended"]
        "I stored `API_URL` in `.env`. => env API_URL .env";
    /// Verbs that delete a file.
    is_deleting: ["deleted", "removed", "dropped"]
        "I dropped `old.py`. => deleted old.py";
}
