"""A release packed from one program, a server for it on loopback, and a scratch machine without Rust."""

import base64
import hashlib
import json
import os
import platform
import shutil
import subprocess
import sys
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TARGET = f"{platform.machine()}-unknown-linux-musl"
TARGETS = [f"{cpu}-{system}" for cpu in ("x86_64", "aarch64") for system in ("unknown-linux-musl", "apple-darwin")]
TOOLS = (
    "basename bash cat cp curl dirname env git grep gzip mkdir mktemp mv node npm npx pipx pnpm realpath rm sed sh "
    "sha256sum sleep tar uname uv uvx"
)


class Release:
    """Serves its files as a forge does, and its npm packages as a registry does."""

    def __init__(self, folder, program):
        self.dist = folder / "dist"
        release = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                body = release.answer(self.path.rpartition("/")[2])
                self.send_response(200 if body else 404)
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, daemon=True).start()

        # A debug build's symbols would take longer to pack than all the rest.
        subprocess.run(["strip", "-o", folder / "program", program], check=True)
        (folder / "foreign").write_text("a program for another platform")
        programs = [f"{it}={folder / ('program' if it == TARGET else 'foreign')}" for it in TARGETS]
        programs.append(f"x86_64-pc-windows-msvc={folder / 'foreign'}")
        build = [sys.executable, ROOT / "packaging/build.py", "--repository", self.url, self.dist, *programs]
        subprocess.run(build, check=True)

        self.packuments = {}
        for path in self.dist.glob("*.tgz"):
            with tarfile.open(path) as tar:
                manifest = json.load(tar.extractfile(tar.next()))
            digest = base64.b64encode(hashlib.sha512(path.read_bytes()).digest()).decode()
            manifest["dist"] = {"tarball": f"{self.url}/{path.name}", "integrity": f"sha512-{digest}"}
            name, version = manifest["name"], manifest["version"]
            self.packuments[name] = {"name": name, "dist-tags": {"latest": version}, "versions": {version: manifest}}

    def answer(self, name):
        if name in self.packuments:
            return json.dumps(self.packuments[name]).encode()
        return (self.dist / name).read_bytes() if (self.dist / name).is_file() else b""


class Machine:
    """A home with a repository in it, and a cleared environment whose PATH has only TOOLS."""

    def __init__(self, root, release):
        self.home, self.tools, self.project = root / "my home", root / "tools", root / "my home/shop"
        self.bin = self.home / ".local/bin"
        for folder in (self.tools, self.project, root / "tmp"):
            folder.mkdir(parents=True)
        for tool in TOOLS.split():
            found = shutil.which(tool)
            assert found, f"{tool} is not on PATH; run this through .ci/packages"
            (self.tools / tool).symlink_to(found)
        (self.tools / "python3").symlink_to(os.path.realpath(sys.executable))
        self.env = {
            "PATH": f"{self.bin}:{self.tools}",
            "HOME": str(self.home),
            "TMPDIR": str(root / "tmp"),
            "LANG": "C.UTF-8",
            "GIT_CONFIG_NOSYSTEM": "1",
            "AFTERRUN_SYSTEM_ROOT": str(root / "system"),
            "npm_config_registry": release.url,
            "npm_config_prefix": str(self.home / ".local"),
            "npm_config_update_notifier": "false",
            "npm_config_audit": "false",
            "npm_config_ignore_scripts": "true",
            "PIP_NO_INDEX": "1",
            "UV_OFFLINE": "1",
            "DIST": str(release.dist),
            "WHEEL": str(next(release.dist.glob(f"*linux*{platform.machine()}.whl"))),
            "URL": release.url,
        }
        self.run("git init -q && git -c user.name=Dev -c user.email=dev@example.com commit -q --allow-empty -m Start")
        (self.project / "draft.txt").write_text("unsaved\n")

    def run(self, command, status=0, stdin=""):
        options = {"cwd": self.project, "env": self.env, "capture_output": True, "text": True, "timeout": 300}
        done = subprocess.run(["/bin/sh", "-c", command], input=stdin, check=False, **options)
        assert done.returncode == status, f"{command} exited {done.returncode}:\n{done.stdout}{done.stderr}"
        return done

    def replace_tool(self, name, script):
        (self.tools / name).unlink()
        (self.tools / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.tools / name).chmod(0o755)
