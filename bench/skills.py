#!/usr/bin/env python3
"""Times `hayward skills` beside npm `skills` and Cisco's scanner, and counts false alarms.

Each collection is a folder of real skills. The timings use a git repository made from the first
400 skills with distinct names; the false alarms use all of them, taken to be reputable.
"""

import argparse
import json
import os
import shlex
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    megabytes: float


class Scratch:
    """A throwaway home and project, with a cleared environment."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.project = root / "project"
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(root / "home"),
            "HAYWARD_HOME": str(root / "state"),
            "TMPDIR": str(root / "tmp"),
            "DO_NOT_TRACK": "1",
            "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        }
        self.reset()

    def reset(self) -> None:
        shutil.rmtree(self.root, ignore_errors=True)
        for name in ("project", "home", "tmp"):
            (self.root / name).mkdir(parents=True)

    def remove_skills(self) -> None:
        for name in (".agents", ".claude"):
            shutil.rmtree(self.project / name, ignore_errors=True)

    def ease_npm_restore(self) -> None:
        """Gives npm `skills` its best case: it clones once for each `skillPath`, so drop those."""
        self.remove_skills()
        path = self.project / "skills-lock.json"
        lock = json.loads(path.read_text())
        for entry in lock["skills"].values():
            entry.pop("skillPath", None)
        path.write_text(json.dumps(lock))

    def run(self, command: Sequence[str]) -> Cost:
        with (self.root / "output").open("wb") as output:
            started = time.perf_counter()
            child = subprocess.Popen(
                command,
                cwd=self.project,
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
            )
            _, status, usage = os.wait4(child.pid, 0)
            wall = time.perf_counter() - started
            child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode != 0:
            raise SystemExit(f"{shlex.join(command)} failed:\n{self.output()[-2000:]}")
        return Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)

    def output(self) -> str:
        return (self.root / "output").read_text(errors="replace")

    def installed(self) -> int:
        return len(list(self.project.glob(".agents/skills/*")))


def false_alarms(hayward: str, collections: Sequence[Path], scratch: Scratch) -> dict[str, Path]:
    """Prints how many skills would be held, and returns each name's folder."""
    folders: dict[str, Path] = {}
    print("| Collection | Skills | Held |\n|---|---|---|")
    all_skills = all_held = 0
    for collection in collections:
        scratch.run([hayward, "skills", "scan", str(collection), "--json"])
        items = json.loads(scratch.output())["items"]
        held = sum(item["verdict"] != "safe" for item in items)
        print(f"| {collection.name} | {len(items)} | {held} |")
        all_skills, all_held = all_skills + len(items), all_held + held
        for item in items:
            folders.setdefault(item["name"].lower(), Path(item["path"]))
    print(f"| All | {all_skills} | {all_held} ({all_held / all_skills:.1%}) |\n")
    return folders


def copy_skills(folders: Sequence[Path], target: Path) -> None:
    for index, folder in enumerate(folders):
        shutil.copytree(folder, target / "skills" / f"{index}-{folder.name}", symlinks=True)


def commit(repository: Path, scratch: Scratch) -> None:
    git = ["git", "-C", str(repository), "-c", "user.name=Bench", "-c", "user.email=b@example.com"]
    for words in ("init -q", "add -A -f", "commit -q -m Skills", "gc -q"):
        scratch.run([*git, *words.split()])


def compare(rounds: int, jobs: dict[str, Callable[[], Cost]]) -> None:
    """Interleaves the jobs, and gives each one's median as a multiple of the first's."""
    costs: dict[str, list[Cost]] = {name: [] for name in jobs}
    for _ in range(rounds):
        for name, job in jobs.items():
            costs[name].append(job())
    first = None
    for name, runs in costs.items():
        wall = statistics.median(cost.wall for cost in runs)
        cpu = statistics.median(cost.cpu for cost in runs)
        peak = max(cost.megabytes for cost in runs)
        first = first or wall
        print(
            f"| {name} | {wall * 1000:.0f} | {cpu * 1000:.0f} | {peak:.0f} | {wall / first:.1f} |"
        )


def installs(hayward: str, npm: list[str], repository: Path, root: Path, rounds: int) -> None:
    ours, theirs, bare = (Scratch(root / name) for name in ("ours", "theirs", "bare"))
    url = f"file://{repository}"

    def job(scratch: Scratch, before: Callable[[], None], *command: str) -> Callable[[], Cost]:
        def timed() -> Cost:
            before()
            return scratch.run(command)

        return timed

    add = {"add": job(ours, ours.reset, hayward, "skills", "add", url, "--all")}
    add["git clone"] = job(bare, bare.reset, "git", "clone", "-q", "--depth=1", url, "clone")
    listing = {"list": job(ours, lambda: None, hayward, "skills", "list")}
    listing["list --json"] = job(ours, lambda: None, hayward, "skills", "list", "--json")
    restore = {"sync": job(ours, ours.remove_skills, hayward, "skills", "sync")}
    if npm:
        flags = ["--skill", "*", "--agent", "claude-code", "codex", "--yes"]
        add["npm add"] = job(theirs, theirs.reset, *npm, "add", url, *flags)
        listing["npm list"] = job(theirs, lambda: None, *npm, "list")
        restore["npm restore"] = job(theirs, theirs.ease_npm_restore, *npm, "experimental_install")
    compare(rounds, add)
    compare(rounds * 3, listing)
    compare(rounds, restore)
    print(f"| (skills in place: {ours.installed()}, and {theirs.installed()} by npm) | | | | |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hayward", type=Path)
    parser.add_argument("collections", type=Path, nargs="+")
    parser.add_argument("--npm-skills", default="", help="the command that runs npm `skills`")
    parser.add_argument("--cisco", type=Path, help="the skill-scanner program")
    parser.add_argument("--sample", type=int, default=40, help="skills for Cisco's slow scanner")
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    hayward = str(args.hayward.resolve())
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        scratch = Scratch(root / "scratch")
        collections = [path.resolve() for path in args.collections]
        chosen = list(false_alarms(hayward, collections, scratch).values())[:400]
        repository, sample = root / "repository.git", root / "sample"
        copy_skills(chosen, repository)
        size = sum(file.lstat().st_size for file in repository.rglob("*") if file.is_file())
        commit(repository, scratch)
        print(f"{len(chosen)} skills, {size / 1e6:.0f} MB\n")
        print("| Job | Wall ms | CPU ms | Peak MB | Times the first |\n|---|---|---|---|---|")
        installs(hayward, shlex.split(args.npm_skills), repository, root, args.rounds)
        scan = [hayward, "skills", "scan"]
        compare(args.rounds, {"scan": lambda: scratch.run([*scan, str(repository)])})
        if args.cisco:
            few = chosen[:: max(1, len(chosen) // args.sample)]
            copy_skills(few, sample)
            cisco = [str(args.cisco.absolute()), "scan-all", str(sample), "--recursive"]
            jobs = {f"scan of {len(few)}": lambda: scratch.run([*scan, str(sample)])}
            compare(1, {**jobs, f"Cisco's scan of {len(few)}": lambda: scratch.run(cisco)})


if __name__ == "__main__":
    main()
