#!/usr/bin/env python3
"""Times whole `hayward hook` processes against an empty Rust program.

Each command of the data set goes to the hook as Claude Code would send it, in a scratch
repository with a throwaway home. The commands are only text: none of them is run.
"""

import argparse
import json
import random
import shlex
import statistics
import tempfile
from pathlib import Path

from scratch import Scratch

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


def with_rules(root: Path, hayward: Path, rules: int) -> Scratch:
    """A committed project with rules and their skill."""
    scratch, skill = Scratch(root), "---\nname: house-rules\ndescription: Rules.\n---\nRead me.\n"
    scratch.write(".agents/skills/house-rules/SKILL.md", skill)
    scratch.write("hayward-gates.json", json.dumps({"version": 1, "rules": generated_rules(rules)}))
    scratch.commit()
    scratch.run(hayward, "skill-gates", "import")
    return scratch


def sample_commands(data: Path, count: int, seed: int) -> list[str]:
    tasks = [json.loads(line) for line in data.read_text().splitlines()]
    lines = [line for task in tasks for line in task["commands"]]
    return random.Random(seed).sample(lines, min(count, len(lines)))


def measure(scratch: Scratch, hook: list[str], lines: list[str]) -> str:
    events = [scratch.shell_event(line, number) for number, line in enumerate(lines)]
    empty = scratch.build_empty_program()
    scratch.run(*hook, stdin=events[0])
    empties, hooks, stopped = [], [], 0
    for event in events:
        empties.append(scratch.run(empty, stdin=event)[0])
        milliseconds, reply = scratch.run(*hook, stdin=event)
        hooks.append(milliseconds)
        stopped += bool(reply)
    base, median = statistics.median(empties), statistics.median(hooks)
    slow = statistics.quantiles(hooks, n=10)[-1]
    peak = max(scratch.run_for_peak(*hook, stdin=event)[1] for event in events[:100])
    return f"{base:.2f} | {median:.2f} | {median / base:.2f} | {slow:.2f} | {peak:.1f} | {stopped}"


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
            scratch = with_rules(Path(folder).resolve(), hayward, rules)
            command = hook or [str(scratch.install(hayward)), "hook", "claude"]
            print(f"| {name} | {measure(scratch, command, sample)} |", flush=True)


if __name__ == "__main__":
    main()
