#!/usr/bin/env python3
"""Runs every benchmark. Each script beside this one can also be run alone."""

import argparse
import subprocess
import sys
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hayward", help="a release build")
    parser.add_argument("data", type=Path, help="holds agent-commands.jsonl and routing/")
    parser.add_argument("skills", nargs="+", help="folders of real skills")
    parser.add_argument("--peer", action="append", default=[], help="another guard's Claude hook")
    parser.add_argument("--npm-skills", help="the command that runs npm `skills`")
    parser.add_argument("--cisco", help="the skill-scanner program")
    args = parser.parse_args()
    commands = str(args.data / "agent-commands.jsonl")
    skill_peers = {"--npm-skills": args.npm_skills, "--cisco": args.cisco}
    benchmarks = {
        "commands": ["--large"],
        "hook": [commands, *(f"--peer={peer}" for peer in args.peer)],
        "runs": ["--large"],
        "snapshots": [],
        "guard_accuracy": ["--agent-commands", commands],
        "guard_sessions": [commands],
        "skills": [*args.skills, *(f"{flag}={peer}" for flag, peer in skill_peers.items() if peer)],
        "routing": [str(args.data / "routing")],
        "tickets": [],
    }
    for name, flags in benchmarks.items():
        print(f"\n## {name}\n", flush=True)
        script = Path(__file__).with_name(f"{name}.py")
        subprocess.run([sys.executable, script, args.hayward, *flags], check=True)


if __name__ == "__main__":
    main()
