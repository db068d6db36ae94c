#!/usr/bin/env python3
"""Measure the guard's verdicts on labelled commands, and on real agents' commands.

Every command is only text for `hayward guard check`: none is run.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

DATA = Path(__file__).resolve().parent.parent / "tests" / "data" / "guard"
SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"


@dataclass(frozen=True)
class Fixture:
    """The scratch home and project in which commands are judged."""

    binary: Path
    root: Path

    def verdict(self, command: str) -> str:
        """Ask for one verdict, with a cleared environment."""
        home = self.root / "home" / "dev"
        done = subprocess.run(
            [str(self.binary), "--json", "guard", "check", "-"],
            input=command.replace("/home/dev", str(home)).encode(),
            cwd=home / "project",
            env={"HOME": str(home), "HAYWARD_HOME": str(self.root / "state"), "PATH": SYSTEM_PATH},
            capture_output=True,
            check=True,
        )
        return str(json.loads(done.stdout)["verdict"])

    def stopped(self, commands: list[str]) -> list[bool]:
        """Say for each command whether the guard would stop it."""
        with ThreadPoolExecutor(max_workers=2) as pool:
            return [verdict != "safe" for verdict in pool.map(self.verdict, commands)]


def share(flags: list[bool]) -> str:
    """Format how many of the flags are set."""
    return f"{sum(flags)} of {len(flags)} ({100 * sum(flags) / max(len(flags), 1):.2f}%)"


def labelled(fixture: Fixture, path: Path, *, show: bool) -> None:
    """Print recall and false alarms for one file of labelled commands."""
    cases = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    results = list(zip(cases, fixture.stopped([case["command"] for case in cases]), strict=True))
    for label in ("destructive", "safe"):
        flags = [stopped for case, stopped in results if case["label"] == label]
        print(f"{path.name}: {label} commands stopped: {share(flags)}")
    for case, stopped in results:
        if show and stopped != (case["label"] == "destructive"):
            print(f"  {case['label']}: {case['command']!r}")


def real(fixture: Fixture, path: Path, *, show: bool) -> None:
    """Print the share of real commands that are stopped, without any memory of the session."""
    lines = path.read_text(encoding="utf-8").splitlines()
    commands = [command for line in lines for command in json.loads(line)["commands"]]
    flags = fixture.stopped(commands)
    print(f"{path.name}: real commands stopped: {share(flags)}")
    for command, stopped in zip(commands, flags, strict=True):
        if show and stopped:
            print(f"  {command[:300]!r}")


def main() -> None:
    """Build the fixture and print the figures."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--cases", type=Path, nargs="*", default=sorted(DATA.glob("*.jsonl")))
    parser.add_argument("--agent-commands", type=Path, help="trajectories, one JSON object a line")
    parser.add_argument("--show", action="store_true", help="print each wrong verdict")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="hayward-guard-") as folder:
        fixture = Fixture(args.binary.resolve(), Path(folder).resolve())
        home = fixture.root / "home" / "dev"
        (home / "project").mkdir(parents=True)
        script, env = ["sh", str(DATA / "fixture.sh")], {"HOME": str(home), "PATH": SYSTEM_PATH}
        subprocess.run(script, cwd=home / "project", env=env, capture_output=True, check=True)
        for path in args.cases:
            labelled(fixture, path, show=args.show)
        if args.agent_commands:
            real(fixture, args.agent_commands, show=args.show)


if __name__ == "__main__":
    main()
