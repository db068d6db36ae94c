#!/usr/bin/env python3
"""Times `hayward run` with an instant agent beside a bare serial git script, and its memory.

The script does, for each ticket: worktree, agent, gate, merge, gate, remove. Hayward skips no
proof, so it also runs each check with and without the change and on the final commit.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, replace
from pathlib import Path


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


def make(root: Path, stack: Stack, ids: list[str], files: int, noise: str) -> dict[str, str]:
    """Makes the project in root/project, and returns the environment to run in."""
    env = {
        "HOME": str(root),
        "HAYWARD_HOME": str(root / "home"),
        "PATH": "/usr/local/bin:/usr/bin:/bin",
        "GIT_CONFIG_NOSYSTEM": "1",
    }
    tree = {
        "../.gitconfig": "[user]\nname = Bench\nemail = bench@example.com\n[gc]\nauto = 0\n",
        "../agent.sh": AGENT + stack.work + "\n" + noise,
        ".gitignore": "__pycache__\n",
        "AGENTS.md": "| Tier | Agent |\n|-|-|\n| t0 | instant |\n| t1 | instant |\n",
        "hayward.toml": f"[run]\ngates = ['{stack.gate}']\n"
        f"[agents.instant]\ncommand = ['sh', '{root}/agent.sh']\n",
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
    (root / "project").mkdir()
    for name, text in tree.items():
        path = root / "project" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    first = f"ID=0; {stack.work}; git init -q; git add -A; git commit -qm Start; sync"
    subprocess.run(["sh", "-ec", first], cwd=root / "project", env=env, check=True)
    return env


def peak_kb(pid: int) -> int:
    try:
        status = Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return 0
    return next((int(line.split()[1]) for line in status.splitlines() if "VmHWM" in line), 0)


def measure(
    command: list[str], stack: Stack, ids: list[str], noise: str = ""
) -> tuple[float, float]:
    """Wall seconds, and the peak MB of the first process alone."""
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        env = make(root, stack, ids, 0, noise)
        with (root / "log").open("w") as log:
            began, peak = time.perf_counter(), 0
            process = subprocess.Popen(
                command, cwd=root / "project", env=env, stdout=log, stderr=log
            )
            while process.poll() is None:
                peak = max(peak, peak_kb(process.pid))
                time.sleep(0.01)
            seconds = time.perf_counter() - began
        if process.returncode:
            sys.exit(f"{command[0]} failed:\n{(root / 'log').read_text()[-2000:]}")
        return seconds, peak / 1024


def compare(hayward: list[str], name: str, tickets: int, rounds: int) -> None:
    stack, ids = STACKS[name], [f"{n + 1:03}" for n in range(tickets)]
    script = ["sh", "-ec", SERIAL.format(ids=" ".join(ids), gate=stack.gate)]
    pairs = [(measure(hayward, stack, ids), measure(script, stack, ids)) for _ in range(rounds)]
    ours, theirs = (statistics.median(pair[side][0] for pair in pairs) for side in (0, 1))
    peak = max(pair[0][1] for pair in pairs)
    print(
        f"{tickets:4} tickets, {name:6} tests: hayward {ours:6.2f} s, "
        f"{peak:3.0f} MB; script {theirs:6.2f} s; ratio {ours / theirs:.2f}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hayward", type=Path)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--large", action="store_true", help="also 500 tickets and a flood")
    args = parser.parse_args()
    hayward = [os.fspath(args.hayward.resolve()), "run", ".scratch/work"]
    for name in STACKS:
        compare(hayward, name, 20, args.rounds)
    if args.large:
        # A gate that grows with each ticket would hide how Hayward's own time grows.
        fixed = replace(STACKS["sh"], gate="true")
        for count in (50, 500):
            seconds, peak = measure(hayward, fixed, [f"{n + 1:03}" for n in range(count)])
            print(f"{count:4} tickets, an empty gate: {seconds:.1f} s, {peak:.0f} MB", flush=True)
        flood = "head -c 500000000 /dev/zero; yes a line of output | head -c 500000000\n"
        seconds, peak = measure(hayward, STACKS["sh"], ["001"], flood)
        print(f"1 GB from an agent and from each of two gates: {seconds:.1f} s, {peak:.0f} MB")


if __name__ == "__main__":
    main()
