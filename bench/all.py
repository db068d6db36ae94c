#!/usr/bin/env python3
"""Runs every benchmark, beside the peers from npm and PyPI. Each script can also be run alone."""

import argparse
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

NPM_PEERS = [
    "cc-safety-net@2.4.5",
    "skills@1.7.4",
    "@ai-hero/sandcastle@0.13.0",
    "ralphy-cli@4.7.2",
]
PYPI_PEERS = ["cisco-ai-skill-scanner==2.3.2"]


def install_peers(folder: Path) -> None:
    if not (folder / "node_modules").exists():
        npm = ["npm", "install", "--silent", "--ignore-scripts", "--prefix", str(folder)]
        subprocess.run([*npm, *NPM_PEERS], check=True)
    if not (folder / "python/bin/skill-scanner").exists():
        subprocess.run([sys.executable, "-m", "venv", folder / "python"], check=True)
        subprocess.run([folder / "python/bin/pip", "install", "-q", *PYPI_PEERS], check=True)


def main() -> None:
    here = Path(__file__).resolve().parent
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hayward", help="a release build")
    parser.add_argument("data", type=Path, help="holds agent-commands.jsonl and routing/")
    parser.add_argument("skills", nargs="+", help="folders of real skills")
    parser.add_argument("--guard", action="append", default=[], help="another guard's Claude hook")
    parser.add_argument("--runner", action="append", default=[], help="see `runs.py --peer`")
    parser.add_argument(
        "--peers", type=Path, default=here.parent / "target/peers", help="where to install them"
    )
    parser.add_argument("--usual", action="store_true", help="leave out the very large projects")
    args = parser.parse_args()
    peers = args.peers.resolve()
    install_peers(peers)

    def from_npm(program: str) -> str:
        return shlex.join([shutil.which("node") or "node", f"{peers}/node_modules/.bin/{program}"])

    commands = str(args.data / "agent-commands.jsonl")
    large = [] if args.usual else ["--large"]
    guards = [f"{from_npm('cc-safety-net')} hook --claude-code", *args.guard]
    benchmarks = {
        "hook": [commands, *(f"--peer={guard}" for guard in guards)],
        "routing": [str(args.data / "routing")],
        "guard_accuracy": ["--agent-commands", commands],
        "guard_sessions": [commands],
        "tickets": [],
        "skills": [
            *args.skills,
            f"--npm-skills={from_npm('skills')}",
            f"--cisco={peers}/python/bin/skill-scanner",
        ],
        "snapshots": [],
        "runs": [
            *large,
            f"--node-modules={peers}/node_modules",
            *(f"--peer={runner}" for runner in args.runner),
        ],
        "commands": large,
    }
    for name, flags in benchmarks.items():
        print(f"\n## {name}\n", flush=True)
        subprocess.run([sys.executable, here / f"{name}.py", args.hayward, *flags], check=True)


if __name__ == "__main__":
    main()
