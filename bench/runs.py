#!/usr/bin/env python3
"""Times `hayward run` with an instant agent beside a bare serial git script, and its memory.

The script does, for each ticket: worktree, agent, gate, merge, gate, remove. Hayward skips no
proof, so it also runs each check with and without the change and on the final commit.
"""

import argparse
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, replace
from pathlib import Path

from scratch import Scratch


@dataclass(frozen=True)
class Stack:
    """A project's language: its gate, a ticket's check, and what the agent writes for $ID."""

    gate: str
    check: str
    work: str


STACKS = {
    "sh": Stack(
        gate="sh test.sh",
        check="sh tests/test_{id}.sh",
        work='echo "echo $ID" > src/f$ID.sh; echo "test \\$(sh src/f$ID.sh) = $ID" > tests/test_$ID.sh',
    ),
    "python": Stack(
        gate="python3 -m unittest -q",
        check="python3 -m unittest -q tests.test_{id}",
        work='echo "VALUE = \'$ID\'" > src/f$ID.py; printf "import unittest\\nfrom src import f$ID\\n'
        "class T(unittest.TestCase):\\n def test(self): assert f$ID.VALUE == '$ID'\\n\" > tests/test_$ID.py",
    ),
}

AGENT = """
if [ -n "${HAYWARD_DISPATCH:-}" ]; then
    ID=$(sed -n 's/^  "slice": "\\(.*\\)",/\\1/p' "$HAYWARD_DISPATCH")
    [ -n "$ID" ] || { echo '{"status": "CLEAR", "summary": ""}' > "$HAYWARD_REPORT"; exit; }
    echo '{"status": "READY_FOR_ACCEPTANCE", "summary": ""}' > "$HAYWARD_REPORT"
fi
"""

# The same agent for peers, which give it the ticket in a prompt and expect it to commit.
PROMPTED = """#!/bin/sh
ID=$({ echo "$@"; cat; } | sed -n 's/.*Feature \\([0-9][0-9]*\\).*/\\1/p' | head -n 1)
. "$HOME/agent.sh"
git add src tests && git commit -qm "$ID"
echo '{"type": "result", "result": "done"}'
"""

SERIAL = """
for ID in {ids}; do
    export ID
    git worktree add -q -b "t$ID" "../w$ID"
    (cd "../w$ID" && sh ../agent.sh && git add -A && git commit -qm "$ID" && {gate})
    git merge -q --no-edit "t$ID"
    {gate}
    git worktree remove --force "../w$ID"
done
"""


def fill(scratch: Scratch, stack: Stack, ids: list[str], files: int, noise: str = "") -> None:
    """Commits a project with tickets, an agent, and `files` more files."""
    tree = {
        "../agent.sh": AGENT + stack.work + "\n" + noise,
        "PRD.md": "".join(f"- [ ] Feature {ticket}\n" for ticket in ids),
        ".gitignore": "__pycache__\n",
        "AGENTS.md": "| Tier | Agent |\n|-|-|\n| t0 | instant |\n| t1 | instant |\n",
        "hayward.toml": f"[run]\ngates = ['{stack.gate}']\n"
        f"[agents.instant]\ncommand = ['sh', '{scratch.root}/agent.sh']\n",
        "test.sh": 'for test in tests/test_*.sh; do sh "$test" || exit 1; done\n' + noise,
        "src/__init__.py": "",
        "tests/__init__.py": "",
    }
    for ticket in ids:
        tree[f".scratch/work/issues/{ticket}-feature.md"] = (
            f"# Feature {ticket}\n\nStatus: ready-for-agent\nRoute: A\nScope: src/**, tests/**\n\n"
            f"## Acceptance criteria\n- [ ] It works\n  Check: `{stack.check.format(id=ticket)}`\n"
        )
    tree |= {f"data/{n // 500}/{n}.txt": f"{n}\n" for n in range(files)}
    for name, text in tree.items():
        scratch.write(name, text)
    scratch.sh(f"ID=0; {stack.work}")
    scratch.commit()
    scratch.run("sync")


def peak_kb(pid: int) -> int:
    try:
        status = Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return 0
    return next((int(line.split()[1]) for line in status.splitlines() if "VmHWM" in line), 0)


def measure(
    command: list[str], stack: Stack, ids: list[str], noise: str = "", files: int = 0
) -> tuple[float, float]:
    """Wall seconds, and the peak MB of the first process alone."""
    with tempfile.TemporaryDirectory() as folder:
        scratch, log = Scratch(Path(folder)), Path(folder, "log")
        fill(scratch, stack, ids, files, noise)
        scratch.write("../bin/claude", PROMPTED).chmod(0o755)
        with log.open("w") as output:
            began, peak = time.perf_counter(), 0
            process = subprocess.Popen(
                command,
                cwd=scratch.project,
                env=scratch.env,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
            while process.poll() is None:
                peak = max(peak, peak_kb(process.pid))
                time.sleep(0.01)
            seconds = time.perf_counter() - began
        result = "$(git rev-parse -q --verify hayward/work || echo HEAD)"
        delivered = scratch.run("sh", "-c", f"git ls-tree {result} tests/")[1].decode()
        if process.returncode or any(f"test_{ticket}." not in delivered for ticket in ids):
            sys.exit(f"{shlex.join(command)} failed:\n{log.read_text()[-2000:]}")
        return seconds, peak / 1024


def rivals(stack: Stack, ids: list[str], modules: Path | None) -> dict[str, list[str]]:
    found = {"script": ["sh", "-ec", SERIAL.format(ids=" ".join(ids), gate=stack.gate)]}
    if modules:
        node, driver = shutil.which("node") or "node", Path(__file__).with_name("sandcastle.js")
        found["sandcastle"] = [node, str(driver), str(modules), "claude", stack.gate, *ids]
        found["ralphy"] = [node, str(modules / "ralphy-cli/bin.js"), "--parallel", "--no-tests"]
    return found


def compare(
    label: str,
    commands: dict[str, list[str]],
    stack: Stack,
    ids: list[str],
    rounds: int,
    files: int = 0,
) -> None:
    taken = [
        {name: measure(command, stack, ids, files=files) for name, command in commands.items()}
        for _ in range(rounds)
    ]
    seconds = {name: statistics.median(one[name][0] for one in taken) for name in commands}
    ours, peak = seconds.pop("hayward"), max(one["hayward"][1] for one in taken)
    others = (
        f"{name} {theirs:.2f} s, ratio {ours / theirs:.2f}" for name, theirs in seconds.items()
    )
    print(f"{label}: hayward {ours:.2f} s, {peak:.0f} MB", *others, sep="; ", flush=True)


def numbered(count: int) -> list[str]:
    return [f"{n + 1:03}" for n in range(count)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hayward", type=Path)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument(
        "--large", action="store_true", help="also 500 tickets, 100,000 files and a flood"
    )
    parser.add_argument("--node-modules", type=Path, help="has sandcastle and ralphy-cli")
    parser.add_argument(
        "--peer",
        action="append",
        default=[],
        help="a runner that works through PRD.md with `claude`, here a stand-in",
    )
    args = parser.parse_args()
    hayward = [os.fspath(args.hayward.resolve()), "run", ".scratch/work"]
    peers = {peer: shlex.split(peer) for peer in args.peer}
    for name, stack in STACKS.items():
        ids = numbered(20)
        commands = {"hayward": hayward, **rivals(stack, ids, args.node_modules), **peers}
        compare(f"20 tickets, {name} tests", commands, stack, ids, args.rounds)
    if args.large:
        # A gate that grows with each ticket would hide how Hayward's own time grows.
        fixed = replace(STACKS["sh"], gate="true")
        for count in (50, 500):
            seconds, peak = measure(hayward, fixed, numbered(count))
            print(f"{count:4} tickets, an empty gate: {seconds:.1f} s, {peak:.0f} MB", flush=True)
        commands = {"hayward": hayward, **rivals(STACKS["sh"], numbered(3), None)}
        compare("3 tickets, 100,000 files", commands, STACKS["sh"], numbered(3), 1, 100_000)
        flood = "head -c 500000000 /dev/zero; yes a line of output | head -c 500000000\n"
        seconds, peak = measure(hayward, STACKS["sh"], ["001"], flood)
        print(f"1 GB from an agent and from each of two gates: {seconds:.1f} s, {peak:.0f} MB")


if __name__ == "__main__":
    main()
