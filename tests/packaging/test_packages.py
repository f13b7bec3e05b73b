"""Installs each package of a release, and runs the main job. `.ci/packages PROGRAM` runs this."""

import json
import os
import shlex
import shutil
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

from machine import TARGET, TARGETS, Machine, Release

INSTALLER = 'curl -fsS "$URL/install.sh" | sh'


def setUpModule():
    global release
    folder = Path(unittest.enterModuleContext(tempfile.TemporaryDirectory()))
    release = Release(folder, os.environ["AFTERRUN_PROGRAM"])


class Case(unittest.TestCase):
    def setUp(self):
        self.machine = Machine(Path(self.enterContext(tempfile.TemporaryDirectory())).resolve(), release)
        self.sh = self.machine.run

    def check_main_job(self, afterrun):
        work = json.loads(self.sh(f"{afterrun} --json", status=1).stdout)["work"]
        self.assertEqual((work["verdict"], [file["path"] for file in work["files"]]), ("at_risk", ["draft.txt"]))

    def end_hook(self):
        settings = json.loads((self.machine.home / ".claude/settings.json").read_text())
        return settings["hooks"]["SessionEnd"][0]["hooks"][0]["command"]

    def check_hook_runs(self):
        """Returns the program that the hook names, which is no launcher."""
        program = Path(shlex.split(self.end_hook())[0])
        with program.open("rb") as file:
            self.assertEqual(file.read(4), b"\x7fELF")
        self.sh(self.end_hook(), stdin='{"session_id": "s1"}')
        status = json.loads(self.sh(f"'{program}' hooks status --agent claude-code --json").stdout)
        self.assertIn("SessionEnd", [hook["event"] for hook in status["agents"][0]["hooks"] if hook["last_ran"]])
        return program


class Runners(Case):
    def check(self, afterrun):
        self.check_main_job(afterrun)
        self.sh(f"{afterrun} hooks install --agent claude-code --yes")
        self.sh("cd && rm -rf .npm .cache .local/share .local/pipx caches")
        copy = self.check_hook_runs()
        self.sh(f"'{copy}' hooks uninstall --yes")
        self.assertFalse(copy.exists())

    def test_npx(self):
        self.check("npx --yes afterrun")

    def test_pnpm_dlx(self):
        self.check("pnpm --silent dlx afterrun")

    def test_uvx(self):
        self.check('UV_CACHE_DIR=~/caches uvx --from "$WHEEL" afterrun')

    def test_pipx_run(self):
        self.check('pipx run --spec "$WHEEL" afterrun')


class Installs(Case):
    def check(self, install):
        self.sh(install)
        self.check_main_job("afterrun")
        self.sh("afterrun hooks install --agent claude-code --yes")
        # As an upgrade does, this replaces the program that the hooks name.
        self.sh(install)
        self.assertNotIn("state", self.check_hook_runs().parts)

    def test_npm(self):
        self.check("npm install --global afterrun")

    def test_npm_from_files(self):
        self.sh(
            'npm install --global --offline "$DIST"/afterrun-[0-9]*.tgz "$DIST/afterrun-linux-$(node -p process.arch)"-*.tgz'
        )
        self.check_main_job("afterrun")

    def test_uv(self):
        self.check('uv tool install --reinstall "$WHEEL"')

    def test_pip(self):
        self.sh('python3 -m venv ~/venv && ~/venv/bin/pip install "$WHEEL"')
        self.check_main_job("~/venv/bin/afterrun")

    def test_installer(self):
        self.check(INSTALLER)
        self.assertEqual(os.listdir(self.machine.bin), ["afterrun"])

    def test_installer_from_files(self):
        self.assertIn("to your PATH", self.sh('sh "$DIST/install.sh" --from "$DIST" --to ../elsewhere').stdout)
        self.check_main_job("~/elsewhere/afterrun")


class Launcher(Case):
    def test_streams_status_and_signals_pass_through(self):
        self.sh("npm install --global afterrun")
        done = self.sh("afterrun run -- sh -c 'cat; echo \"$0\" >&2; exit 7' 'two $words'", status=7, stdin="typed\n")
        self.assertEqual((done.stdout, done.stderr.splitlines()[0]), ("typed\n", "two $words"))

        program = next((self.machine.home / ".local/lib").glob("**/bin/afterrun"))
        program.write_text('#!/bin/sh\ntrap "exit 41" INT HUP\necho ready\nwhile sleep 0.1; do :; done\n')
        for sent, status in [(signal.SIGINT, 41), (signal.SIGHUP, 41), (signal.SIGTERM, -signal.SIGTERM)]:
            streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
            with subprocess.Popen(self.machine.bin / "afterrun", env=self.machine.env, **streams) as launcher:
                launcher.stdout.readline()
                launcher.send_signal(sent)
                # The pipe closes only once the program has gone too.
                launcher.communicate(timeout=60)
                self.assertEqual(launcher.returncode, status)

        program.chmod(0o644)
        self.assertIn("cannot start", self.sh("afterrun", status=2).stderr)

    def test_it_says_why_there_is_no_program(self):
        self.sh("npm install --prefix . --omit=optional afterrun")
        self.assertIn("--include=optional", self.sh("node_modules/.bin/afterrun", status=2).stderr)
        (self.machine.project / "mips.cjs").write_text('Object.defineProperty(process, "arch", { value: "mips" });')
        error = self.sh("node -r ./mips.cjs node_modules/.bin/afterrun", status=2).stderr
        self.assertIn("not built for linux-mips", error)


class FailedInstaller(Case):
    def check(self, command, cause, status=2):
        self.sh("mkdir -p ~/.local/bin && echo old > ~/.local/bin/afterrun")
        self.assertIn(cause, self.sh(command, status=status).stderr)
        self.assertEqual({it.name: it.read_text() for it in self.machine.bin.iterdir()}, {"afterrun": "old\n"})

    def test_a_changed_archive(self):
        shutil.copy(release.dist / f"afterrun-{TARGET}.tar.gz", self.machine.project)
        self.check(f"echo >> afterrun-{TARGET}.tar.gz; {INSTALLER} -s -- --from .", "wrong checksum")

    def test_a_missing_archive(self):
        self.check(f"{INSTALLER} -s -- --from .", "cannot get")

    def test_a_mistyped_folder(self):
        self.check(f"{INSTALLER} -s -- --from ./nope", "no folder")

    def test_an_unknown_platform(self):
        self.machine.replace_tool("uname", "echo Plan9")
        self.check(INSTALLER, "not built for Plan9")

    def test_a_program_that_does_not_run(self):
        self.machine.replace_tool("uname", '[ "$1" = -s ] && echo Darwin || echo arm64')
        self.check(INSTALLER, "does not run here")

    def test_an_interruption(self):
        self.machine.replace_tool("tar", 'echo half > "$4/afterrun"; kill $PPID')
        self.check(INSTALLER, "")


class Files(Case):
    def test_checksums_and_formula(self):
        self.sh('cd "$DIST" && sha256sum --check --strict SHA256SUMS')
        sums = dict(reversed(line.split()) for line in (release.dist / "SHA256SUMS").read_text().splitlines())
        formula = " ".join((release.dist / "afterrun.rb").read_text().split())
        for archive in (f"afterrun-{target}.tar.gz" for target in TARGETS):
            self.assertIn(f'/{archive}" sha256 "{sums[archive]}"', formula)

    def test_no_npm_package_has_a_script(self):
        manifests = [it for package in release.packuments.values() for it in package["versions"].values()]
        self.assertEqual(["scripts" in manifest for manifest in manifests], [False] * 6)


if __name__ == "__main__":
    unittest.main()
