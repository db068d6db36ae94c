#!/usr/bin/env python3
"""Count how often the hook interrupts real agents, replaying each trajectory as one session.

No command is run. Each session gets a repository that holds the files it reads before it writes
them, and between a call's two events only its plainest effects are imitated.
"""

from __future__ import annotations

import argparse
import json
import re
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

NAME = r"(?:/testbed/|\./)?(\w[\w./-]*)"
SOURCE = re.compile(r"(?<![\w./-])" + NAME + r"(?<=\.py)\b")
WRITTEN = re.compile(r"(?:> ?|\btouch |\btee )" + NAME)
CHANGED_IN_PLACE = re.compile(r"\bsed -i[^\n]* " + NAME)
RESTORED = re.compile(r"\bgit (?:checkout|restore) (?:-- )?" + NAME)
REMOVED = re.compile(r"\brm ([^\n;&|]*)")
SCRIPT = re.compile(r"\bpython3? " + NAME)
HEREDOC_BODY = re.compile(r"(<<-? ?['\"]?(\w+)['\"]?[^\n]*)\n.*?\n\2\b", re.DOTALL)
SAVES = re.compile(r"open\([^\n]*['\"]w['\"]")
CLOCK_TICK = 0.012


def shell_part(command: str) -> str:
    """Return the command without the bodies of its here-documents."""
    return HEREDOC_BODY.sub(r"\1", command)


@dataclass(frozen=True)
class Session:
    """One trajectory's scratch project and homes."""

    binary: Path
    root: Path

    @property
    def project(self) -> Path:
        """The folder that stands for `/testbed`."""
        return self.root / "testbed"

    def start(self, *words: str, stdin: str = "", in_run: bool = False) -> str:
        """Run git or the hook with a cleared environment."""
        env = {"HOME": str(self.root / "user"), "HAYWARD_HOME": str(self.root / "state")}
        env |= {"PATH": "/usr/local/bin:/usr/bin:/bin"}
        env |= {"HAYWARD_ACTION": str(self.root)} if in_run else {}
        return subprocess.run(
            words,
            input=stdin,
            cwd=self.project,
            env=env,
            capture_output=True,
            text=True,
            check=True,
        ).stdout

    def stops(self, name: str, *, in_run: bool = False, **fields: object) -> str:
        """Send one event of Claude Code's, and return the reason if it is stopped."""
        event = {"hook_event_name": name, "session_id": "s", "cwd": str(self.project), **fields}
        said = self.start(
            str(self.binary), "hook", "claude", stdin=json.dumps(event), in_run=in_run
        )
        reply = json.loads(said or "{}").get("hookSpecificOutput", {})
        return str(reply.get("permissionDecisionReason", ""))

    def write(self, name: str, text: str) -> None:
        """Write a file, but only inside the project."""
        path = (self.project / name).resolve()
        blocked = path.is_dir() or any(above.is_file() for above in path.parents)
        if path.is_relative_to(self.project) and not blocked:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")

    def prepare(self, commands: list[str]) -> set[str]:
        """Commit the source files that the session finds there, and return their names."""
        self.project.mkdir()
        made: set[str] = set()
        tracked = {"README"}
        for command in map(shell_part, commands):
            made |= set(WRITTEN.findall(command)) - tracked
            tracked |= {name for name in SOURCE.findall(command) if "/" in name} - made
        for name in tracked:
            self.write(name, "committed")
        self.start("git", "init", "-q")
        self.start("git", "add", "-A")
        self.start("git", "-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "-qm.")
        scope = {"run": "r", "role": "worker", "own": [str(self.project)], "confirmed": []}
        (self.root / "scope.json").write_text(json.dumps(scope), encoding="utf-8")
        time.sleep(2 * CLOCK_TICK)
        return tracked

    def imitate(self, command: str, tracked: set[str]) -> None:
        """Write, edit, restore and remove the files that the command plainly names."""
        line = shell_part(command)
        for name in RESTORED.findall(line):
            if name in tracked:
                self.write(name, "committed")
        for name in WRITTEN.findall(line) + CHANGED_IN_PLACE.findall(line):
            self.write(name, command)
        for script in (self.project / name for name in SCRIPT.findall(line)):
            code = script.read_text(encoding="utf-8") if script.is_file() else ""
            for name in tracked.intersection(SOURCE.findall(code) if SAVES.search(code) else []):
                self.write(name, "edited by a script")
        for name in " ".join(REMOVED.findall(line)).split():
            path = (self.project / name).resolve()
            if path.is_relative_to(self.project) and path.is_file():
                path.unlink()


def replay(binary: Path, commands: list[str]) -> list[tuple[str, str, str]]:
    """Return each command, with why it is stopped in a session and why inside a run."""
    results = []
    with tempfile.TemporaryDirectory(prefix="hayward-session-") as folder:
        session = Session(binary, Path(folder).resolve())
        tracked = session.prepare(commands)
        session.stops("UserPromptSubmit", prompt="Fix the issue.")
        for number, command in enumerate(commands):
            line = command.replace("/testbed", str(session.project))
            call = {
                "tool_name": "Bash",
                "tool_use_id": str(number),
                "tool_input": {"command": line},
            }
            in_run = session.stops("PreToolUse", in_run=True, **call)
            results.append((command, session.stops("PreToolUse", in_run=False, **call), in_run))
            session.imitate(command, tracked)
            session.stops("PostToolUse", in_run=False, **call)
    return results


def main() -> None:
    """Replay every trajectory and print the figures."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("agent_commands", type=Path, help="trajectories, one JSON object a line")
    parser.add_argument("--show", action="store_true", help="print each stop")
    args = parser.parse_args()
    lines = args.agent_commands.read_text(encoding="utf-8").splitlines()
    with ThreadPoolExecutor(max_workers=2) as pool:
        sessions = pool.map(
            lambda line: replay(args.binary.resolve(), json.loads(line)["commands"]), lines
        )
        results = [result for session in sessions for result in session]
    for column, where in ((1, "in a session"), (2, "inside a run")):
        stops = [result for result in results if result[column]]
        share = 100 * len(stops) / len(results)
        print(f"stopped {where}: {len(stops)} of {len(results)} ({share:.2f}%)")
        for stop in stops if args.show else []:
            print(f"  {shell_part(stop[0])[:200]!r}\n    {stop[column][:220]!r}")


if __name__ == "__main__":
    main()
