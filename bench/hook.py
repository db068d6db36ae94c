#!/usr/bin/env python3
"""Times whole `hayward hook` processes against an empty Rust program.

Each command of the data set goes to the hook as Claude Code would send it, in a scratch
repository with a throwaway home. The commands are only text: none of them is run.
"""

import argparse
import json
import os
import random
import shlex
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

PROGRAMS = [
    "git",
    "npm",
    "cargo",
    "docker",
    "kubectl",
    "gh",
    "aws",
    "helm",
    "make",
    "python",
    "pip",
    "psql",
]
VERBS = [
    "push",
    "deploy",
    "publish",
    "apply",
    "release",
    "rollout",
    "migrate",
    "login",
    "sync",
    "upload",
]


def generated_rules(count: int) -> list[dict[str, str]]:
    """Rules of every kind, on programs that agents really use."""
    rules = []
    for n in range(count):
        program, verb = PROGRAMS[n % len(PROGRAMS)], VERBS[n // 12 % len(VERBS)]
        matchers = [
            ("commandPrefix", f"{program} {verb}-{n}"),
            ("commandRegex", rf"\b{program}\s+{verb}\b.*--target-{n}\b"),
            ("pattern", f"^service{n}(?:[._]|$)"),
            ("command", f"tool{n} {verb}"),
            ("path", f"services/{verb}{n}/**/*.sql"),
            ("toolPrefix", f"mcp__server{n}__"),
            ("commandRegex", rf"(?i)({verb}|promote)\s+cluster{n}"),
        ]
        key, value = matchers[n % len(matchers)]
        rules.append({"id": f"rule-{n}", "skill": "house-rules", key: value})
    return rules


class Scratch:
    """A committed project with rules and their skill."""

    def __init__(self, root: Path, hayward: Path, rules: int) -> None:
        self.project = root / "project"
        self.env = {
            "HOME": str(root),
            "HAYWARD_HOME": str(root / "state"),
            "PATH": os.defpath,
        }
        skill = self.project / ".agents/skills/house-rules/SKILL.md"
        skill.parent.mkdir(parents=True)
        skill.write_text("---\nname: house-rules\ndescription: Rules.\n---\nRead me.\n")
        export = {"version": 1, "rules": generated_rules(rules)}
        (self.project / "hayward-gates.json").write_text(json.dumps(export))
        identity = ["-c", "user.name=Bench", "-c", "user.email=bench@example.com"]
        self.run(["git", "init", "-q"])
        self.run(["git", "add", "-A"])
        self.run(["git", *identity, "commit", "-qm", "Start"])
        self.run([str(hayward), "skill-gates", "import"])

    def run(self, command: list[str], stdin: bytes = b"") -> tuple[float, bytes]:
        """Milliseconds for the whole process, and what it printed."""
        start = time.perf_counter()
        done = subprocess.run(
            command,
            input=stdin,
            capture_output=True,
            check=True,
            cwd=self.project,
            env=self.env,
        )
        return (time.perf_counter() - start) * 1000, done.stdout

    def event(self, line: str, number: int, name: str = "PreToolUse") -> bytes:
        event = {
            "session_id": "bench",
            "transcript_path": str(self.project / "hayward-gates.json"),
            "cwd": str(self.project),
            "hook_event_name": name,
            "tool_name": "Bash",
            "tool_input": {"command": line},
            "tool_use_id": f"toolu_{number}",
        }
        return json.dumps(event).encode()

    def peak_megabytes(self, command: list[str], stdin: bytes) -> float | None:
        """By GNU time: a child of Python would start with Python's own peak."""
        if os.uname().sysname != "Linux" or not Path("/usr/bin/time").exists():
            return None
        report = self.project.parent / "peak"
        self.run(["/usr/bin/time", "-f", "%M", "-o", str(report), *command], stdin)
        return int(report.read_text()) / 1024


def build_empty_program(folder: Path) -> Path:
    (folder / "empty.rs").write_text("fn main() {}\n")
    subprocess.run(["rustc", "-O", "empty.rs"], cwd=folder, check=True)
    return folder / "empty"


def sample_commands(data: Path, count: int, seed: int) -> list[str]:
    tasks = [json.loads(line) for line in data.read_text().splitlines()]
    lines = [line for task in tasks for line in task["commands"]]
    return random.Random(seed).sample(lines, min(count, len(lines)))


def in_small_pages(program: Path, folder: Path) -> Path:
    """A copy that Linux caches page by page, as it does after a restart. One that `cp` has just
    written is cached in large pieces, and starts up to a quarter sooner."""
    copy = folder / program.name
    with program.open("rb") as source, copy.open("wb", buffering=0) as target:
        while page := source.read(4096):
            target.write(page)
    copy.chmod(0o755)
    return copy


def measure(scratch: Scratch, hook: list[str], empty: Path, lines: list[str]) -> str:
    events = [scratch.event(line, number) for number, line in enumerate(lines)]
    scratch.run(hook, events[0])
    empties, hooks, stopped = [], [], 0
    for event in events:
        empties.append(scratch.run([str(empty)], event)[0])
        milliseconds, reply = scratch.run(hook, event)
        hooks.append(milliseconds)
        stopped += bool(reply)
    base, median = statistics.median(empties), statistics.median(hooks)
    slow = statistics.quantiles(hooks, n=10)[-1]
    peaks = [scratch.peak_megabytes(hook, event) for event in events[:100]]
    peak = max((peak for peak in peaks if peak), default=None)
    memory = f"{peak:.1f}" if peak else "n/a"
    figures = f"{base:.2f} | {median:.2f} | {median / base:.2f} | {slow:.2f}"
    return f"{figures} | {memory} | {stopped}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hayward", type=Path, help="a release build")
    parser.add_argument("commands", type=Path, help="agent-commands.jsonl")
    parser.add_argument("--rules", type=int, nargs="+", default=[0, 1000, 10000])
    parser.add_argument("--calls", type=int, default=1000)
    parser.add_argument("--peer", action="append", default=[], help="another guard's Claude hook")
    args = parser.parse_args()
    hayward = args.hayward.resolve()
    lines = sample_commands(args.commands, args.calls, seed=1)

    print(f"Medians of {len(lines)} whole processes, taken in turn\n")
    print("| Rules, or peer | Empty ms | Hook ms | Ratio | Hook p90 ms | Peak MB | Stopped |")
    print("|---|---|---|---|---|---|---|")
    ours = [(str(rules), rules, list[str](), lines) for rules in args.rules]
    peers = [(peer, 0, shlex.split(peer), lines[:120]) for peer in args.peer]
    for name, rules, hook, sample in ours + peers:
        with tempfile.TemporaryDirectory() as folder:
            root = Path(folder).resolve()
            scratch = Scratch(root, hayward, rules)
            command = hook or [str(in_small_pages(hayward, root)), "hook", "claude"]
            row = measure(scratch, command, build_empty_program(root), sample)
            print(f"| {name} | {row} |", flush=True)


if __name__ == "__main__":
    main()
