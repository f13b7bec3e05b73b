#!/usr/bin/env python3
"""Packs programs that are already built: archives, wheels, npm packages, the installer and the Homebrew formula.

It compiles nothing and uploads nothing. The same programs give the same bytes.
"""

import argparse
import base64
import gzip
import hashlib
import io
import json
import re
import sys
import tarfile
import tomllib
import zipfile
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
CRATE = tomllib.loads((ROOT / "Cargo.toml").read_text(encoding="utf-8"))["package"]
VERSION: str = CRATE["version"]
LICENSES = {path.name: path.read_bytes() for path in sorted(ROOT.glob("LICENSE-*"))}
README = (ROOT / "README.md").read_bytes()
# 1980, the earliest that a zip file can hold.
FILE_TIME = 315532800

Files = dict[str, bytes]


@dataclass(frozen=True)
class Platform:
    """A target of the release, by the names that Node.js and Python give it."""

    os: str
    cpu: str
    wheel_tags: tuple[str, ...]

    @property
    def program(self) -> str:
        return "afterrun.exe" if self.os == "win32" else "afterrun"

    @property
    def npm_name(self) -> str:
        return f"afterrun-{self.os}-{self.cpu}"


# A static program runs on any Linux, so its wheel is tagged for glibc as well.
PLATFORMS = {
    "x86_64-unknown-linux-musl": Platform("linux", "x64", ("manylinux2014_x86_64", "musllinux_1_1_x86_64")),
    "aarch64-unknown-linux-musl": Platform("linux", "arm64", ("manylinux2014_aarch64", "musllinux_1_1_aarch64")),
    "x86_64-apple-darwin": Platform("darwin", "x64", ("macosx_10_12_x86_64",)),
    "aarch64-apple-darwin": Platform("darwin", "arm64", ("macosx_11_0_arm64",)),
    "x86_64-pc-windows-msvc": Platform("win32", "x64", ("win_amd64",)),
}


def mode(name: str) -> int:
    return 0o755 if Path(name).stem == "afterrun" else 0o644


def write_tarball(path: Path, files: Files, folder: str = "") -> None:
    with gzip.GzipFile(path, "wb", compresslevel=6, mtime=0) as packed, tarfile.open(fileobj=packed, mode="w") as tar:
        for name, content in files.items():
            entry = tarfile.TarInfo(folder + name)
            entry.size, entry.mode, entry.mtime = len(content), mode(name), FILE_TIME
            tar.addfile(entry, io.BytesIO(content))


def write_wheel(out: Path, platform: Platform, program: bytes) -> None:
    version = VERSION.replace("-", "")
    info = f"afterrun-{version}.dist-info"
    metadata = [
        "Metadata-Version: 2.4",
        "Name: afterrun",
        f"Version: {version}",
        f"Summary: {CRATE['description']}",
        f"License-Expression: {CRATE['license']}",
        *(f"License-File: {name}" for name in LICENSES),
        "Description-Content-Type: text/markdown",
    ]
    wheel = ["Wheel-Version: 1.0", "Generator: afterrun", "Root-Is-Purelib: false"]
    wheel += [f"Tag: py3-none-{tag}" for tag in platform.wheel_tags]
    files = {
        f"afterrun-{version}.data/scripts/{platform.program}": program,
        **{f"{info}/licenses/{name}": text for name, text in LICENSES.items()},
        f"{info}/METADATA": "\n".join(metadata).encode() + b"\n\n" + README,
        f"{info}/WHEEL": "\n".join(wheel).encode() + b"\n",
    }
    record = ""
    for name, content in files.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
        record += f"{name},sha256={digest},{len(content)}\n"
    files[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n".encode()
    with zipfile.ZipFile(out / f"afterrun-{version}-py3-none-{'.'.join(platform.wheel_tags)}.whl", "w") as archive:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100000 | mode(name)) << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)


def write_npm_package(out: Path, name: str, fields: dict[str, object], files: Files, repository: str) -> None:
    manifest = {"name": name, "version": VERSION, "license": CRATE["license"], **fields}
    if repository:
        manifest["repository"] = {"type": "git", "url": f"git+{repository}.git"}
    files = {"package.json": json.dumps(manifest, indent=2).encode() + b"\n", **LICENSES, **files}
    write_tarball(out / f"{name}-{VERSION}.tgz", files, "package/")


def write_npm_launcher(out: Path, platforms: list[Platform], repository: str) -> None:
    fields = {
        "description": CRATE["description"],
        "keywords": CRATE["keywords"],
        "bin": {"afterrun": "afterrun.cjs"},
        "engines": {"node": ">=18"},
        "optionalDependencies": {platform.npm_name: VERSION for platform in platforms},
    }
    files = {"afterrun.cjs": (HERE / "npm/afterrun.cjs").read_bytes(), "README.md": README}
    write_npm_package(out, "afterrun", fields, files, repository)


def write_for_platform(out: Path, target: str, program: bytes, repository: str) -> str:
    """Writes the three packages that hold the program, and returns the archive's checksum."""
    platform, archive = PLATFORMS[target], out / f"afterrun-{target}.tar.gz"
    write_tarball(archive, {platform.program: program, **LICENSES})
    write_wheel(out, platform, program)
    fields: dict[str, object] = {
        "description": f"The afterrun program for {platform.os} on {platform.cpu}. Install afterrun, which picks it.",
        "os": [platform.os],
        "cpu": [platform.cpu],
        # Yarn would leave it inside a zip file.
        "preferUnplugged": True,
    }
    write_npm_package(out, platform.npm_name, fields, {f"bin/{platform.program}": program}, repository)
    return sha256(archive)


def write_filled_in(out: Path, name: str, values: dict[str, str]) -> None:
    template = (HERE / name).read_text(encoding="utf-8")
    (out / name).write_bytes(re.sub(r"@([\w-]+)@", lambda blank: values[blank[1]], template).encode())


def sha256(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def program_argument(text: str) -> tuple[str, Path]:
    target, _, path = text.partition("=")
    if target not in PLATFORMS:
        raise argparse.ArgumentTypeError(f"{target} is not one of {', '.join(PLATFORMS)}")
    if not Path(path).is_file():
        raise argparse.ArgumentTypeError(f"there is no program at '{path}'")
    return target, Path(path)


def repository_argument(text: str) -> str:
    # It is written between quotes, in shell and in Ruby.
    if not re.fullmatch(r"https?://[\w.:/~%-]+", text):
        raise argparse.ArgumentTypeError(f"{text} is not the plain address of a repository's page")
    return text.rstrip("/")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="a folder that is new or empty")
    parser.add_argument("programs", type=program_argument, nargs="+", metavar="TARGET=PROGRAM")
    parser.add_argument("--repository", type=repository_argument, metavar="URL", help="where the release will be")
    args = parser.parse_args()
    out, repository = args.out, args.repository or ""
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        parser.error(f"{out} is not an empty folder; name a new one")
    out.mkdir(parents=True, exist_ok=True)

    checksums = {
        target: write_for_platform(out, target, path.read_bytes(), repository) for target, path in args.programs
    }
    write_npm_launcher(out, [PLATFORMS[target] for target in checksums], repository)
    values = {
        **checksums,
        "VERSION": VERSION,
        "REPOSITORY": repository,
        "DOWNLOADS": repository and f"{repository}/releases/download/v{VERSION}",
        "CHECKSUMS": "\n".join(f"{checksum}  afterrun-{target}.tar.gz" for target, checksum in checksums.items()),
    }
    write_filled_in(out, "install.sh", values)
    if repository and all(target in checksums for target, platform in PLATFORMS.items() if platform.os != "win32"):
        write_filled_in(out, "afterrun.rb", values)
    else:
        print("No formula: that needs --repository, and each program for Linux and macOS.", file=sys.stderr)
    sums = "".join(f"{sha256(path)}  {path.name}\n" for path in sorted(out.iterdir()))
    (out / "SHA256SUMS").write_bytes(sums.encode())


if __name__ == "__main__":
    main()
