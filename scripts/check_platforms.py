"""Checks that the locked packages have wheels for Linux, macOS and Windows, on x86-64 and ARM.

usage: python scripts/check_platforms.py [--python 3.13] [PLATFORM...]

It needs the package index, and fails unless each platform lacks just what `PLATFORMS` says, which
docs/install.md repeats. It follows requirements itself, since `pip download --platform` would
evaluate their markers for this machine.
"""

import argparse
import re
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from dataclasses import dataclass
from importlib.metadata import PathDistribution
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name, parse_wheel_filename

CHECKOUT = Path(__file__).parents[1]
TRACEPIN = "tracepin"
_NOT_FOUND = re.compile(r"No matching distribution found for (\S+)")
_SYS_PLATFORMS = {"Linux": "linux", "Darwin": "darwin", "Windows": "win32"}


@dataclass(frozen=True)
class Platform:
    system: str
    machine: str
    tags: list[str]
    # The extras that cannot be installed there, or Tracepin itself.
    lacks: tuple[str, ...] = ()

    def markers(self, python: str) -> dict[str, str]:
        return {
            "os_name": "nt" if self.system == "Windows" else "posix",
            "sys_platform": _SYS_PLATFORMS[self.system],
            "platform_system": self.system,
            "platform_machine": self.machine,
            "python_version": python,
            "python_full_version": f"{python}.9",
        }


def _linux(machine: str) -> Platform:
    """glibc 2.28, as in Debian 10 and RHEL 8. pip does not derive the older tags from it."""
    names = [*(f"manylinux_2_{minor}" for minor in range(28, 4, -1)), "manylinux2014"]
    return Platform("Linux", machine, [f"{name}_{machine}" for name in names])


PLATFORMS = {
    "linux-x86-64": _linux("x86_64"),
    "linux-arm64": _linux("aarch64"),
    "macos-x86-64": Platform("Darwin", "x86_64", ["macosx_14_0_x86_64"], ("index", "vectors")),
    "macos-arm64": Platform("Darwin", "arm64", ["macosx_14_0_arm64"]),
    "windows-x86-64": Platform("Windows", "AMD64", ["win_amd64"]),
    "windows-arm64": Platform("Windows", "ARM64", ["win_arm64"], (TRACEPIN,)),
}


class Wheels:
    """The lock's wheels for one platform, downloaded into `folder` as they are needed."""

    def __init__(self, platform: Platform, python: str, folder: Path) -> None:
        self._markers, self._folder = platform.markers(python), folder
        self._pip = [sys.executable, "-m", "pip", "download", "--only-binary", ":all:", "--no-deps"]
        self._pip += ["--quiet", "--python-version", python, "--dest", str(folder)]
        self._pip += [f"--platform={tag}" for tag in platform.tags]
        lock = (CHECKOUT / "requirements.lock").read_text(encoding="utf-8").splitlines()
        self._pins = {each.name: f"{each.name}{each.specifier}" for each in self._applying(lock)}
        self._tried: set[str] = set()

    def missing(self, requirements: list[str]) -> list[str]:
        """Among these, and all that they require."""
        seen, missing = set(), set()
        level = self._applying(requirements)
        while level := [each for each in level if str(each) not in seen]:
            seen |= set(map(str, level))
            self._download({canonicalize_name(each.name) for each in level})
            wheels = {parse_wheel_filename(each.name)[0]: each for each in self._folder.iterdir()}
            below = []
            for each in level:
                if wheel := wheels.get(name := canonicalize_name(each.name)):
                    below += self._applying(_required_by(wheel), *each.extras)
                else:
                    missing.add(self._pins.get(name, f"{name}, which is not in the lock"))
            level = below
        return sorted(missing)

    def _applying(self, requirements: list[str], *extras: str) -> list[Requirement]:
        environments = [{**self._markers, "extra": extra} for extra in ("", *extras)]
        return [
            each
            for each in map(Requirement, requirements)
            if not each.marker or any(map(each.marker.evaluate, environments))
        ]

    def _download(self, names: set[str]) -> None:
        pins = [self._pins[name] for name in names - self._tried if name in self._pins]
        self._tried |= names
        while pins:
            done = subprocess.run([*self._pip, *pins], capture_output=True, text=True)
            if not done.returncode:
                return
            if not (found := _NOT_FOUND.search(done.stderr)):
                sys.exit(done.stderr)
            pins.remove(found[1])


def _required_by(wheel: Path) -> list[str]:
    [folder] = (each for each in zipfile.Path(wheel).iterdir() if each.name.endswith(".dist-info"))
    return PathDistribution(folder).requires or []


def check(name: str, python: str) -> bool:
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    with tempfile.TemporaryDirectory() as folder:
        wheels = Wheels(PLATFORMS[name], python, Path(folder))
        if missing := wheels.missing(project["dependencies"]):
            lacks = {TRACEPIN: missing}
        else:
            extras = project["optional-dependencies"].items()
            lacks = {extra: wheels.missing(needs) for extra, needs in extras if extra != "dev"}
    lacks = {feature: pins for feature, pins in lacks.items() if pins}
    is_expected = set(lacks) == set(PLATFORMS[name].lacks)
    said = "; ".join(f"no {feature} ({', '.join(pins)})" for feature, pins in lacks.items())
    print(f"{name}: {said or 'all'}{'' if is_expected else ': NOT AS EXPECTED'}", flush=True)
    return is_expected


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("platforms", nargs="*", metavar="PLATFORM", help=", ".join(PLATFORMS))
    parser.add_argument("--python", default="3.11")
    asked = parser.parse_args()
    if unknown := set(asked.platforms) - set(PLATFORMS):
        parser.error(f"there is no platform {min(unknown)}")
    results = [check(name, asked.python) for name in asked.platforms or PLATFORMS]
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
