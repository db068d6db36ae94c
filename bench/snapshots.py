#!/usr/bin/env python3
"""Times snapshots and checkpoints against `git status` in a large scratch repository.

The destructive lines go to the hook as Claude Code would send them. None of them is run.
"""

import argparse
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from scratch import Scratch

FILES_PER_FOLDER = 25
LINES = [
    "rm notes.txt",
    "rm -rf data",
    "rm -rf src/0",
    "rm -rf src",
    "git reset --hard",
    "git clean -fdx",
    "git stash drop",
]


class Repository(Scratch):
    """With a little of each kind of unsaved work."""

    def __init__(self, root: Path, hayward: Path, files: int) -> None:
        super().__init__(root)
        self.hayward, self.calls = hayward, 0
        for number in range(files):
            folder = number // FILES_PER_FOLDER
            self.write(f"src/{folder // 50}/{folder}/{number}.txt", f"{number}\n" * 20)
        self.write(".gitignore", ".env\nnode_modules/\n")
        self.commit()
        self.change()
        self.sh("git repack -adq; git stash -q")
        for number in range(1000):
            self.write(f"node_modules/{number // 10}/{number}.js", "built")
        # Git reads every file that is as new as the index, until a status refreshes it.
        time.sleep(1.1)
        self.run("git", "status")
        self.change()

    def change(self) -> None:
        """Gives each unsaved file content that no snapshot has yet."""
        for name in ["notes.txt", ".env", "data/a.csv", "data/b.csv", "src/0/0/0.txt"]:
            self.write(name, f"{name} {time.time_ns()}\n")

    def call(self, line: str) -> bytes:
        self.calls += 1
        return self.shell_event(line, self.calls)

    def hook(self, event: bytes) -> tuple[float, bytes]:
        return self.run(self.hayward, "hook", "claude", stdin=event)

    def destructive_call(self, line: str) -> float:
        self.change()
        milliseconds, reply = self.hook(self.call(line))
        if b"hayward undo" not in reply or b"cannot undo" in reply:
            raise SystemExit(f"no whole snapshot for `{line}`: {reply.decode()}")
        return milliseconds

    def prompt(self) -> tuple[float, float]:
        """How long the prompt waits, and how long until a call has waited for its checkpoint."""
        prompt = self.hook(self.event("UserPromptSubmit", prompt="Go on"))
        return prompt[0], prompt[0] + self.hook(self.call("make"))[0]

    def checkpoint_of_changes(self) -> float:
        self.change()
        return self.prompt()[1]


def row(scratch: Repository, name: str, work: Callable[[], float], rounds: int) -> None:
    pairs = [(scratch.run("git", "status")[0], work()) for _ in range(rounds)]
    status, ours = (statistics.median(times) for times in zip(*pairs, strict=True))
    print(f"| {name} | {ours:.1f} | {status:.1f} | {ours / status:.2f} |", flush=True)


def large_file(scratch: Repository, megabytes: int) -> None:
    with (scratch.project / "large.bin").open("wb") as file:
        for _ in range(megabytes):
            file.write(os.urandom(1 << 20))
    for name, args in [("Snapshot", ["hook", "claude"]), ("Undo", ["undo"])]:
        took, peak = scratch.run_for_peak(
            scratch.hayward, *args, stdin=scratch.call("rm large.bin")
        )
        print(f"\n{name} of a {megabytes} MB file: {took:.0f} ms, peak memory {peak:.1f} MB")
        (scratch.project / "large.bin").unlink()


def full_store(scratch: Repository, sizes: list[int], rounds: int) -> None:
    """Of ten snapshots one is a checkpoint, one is a destructive call's and eight are edits."""
    edit = scratch.event("PreToolUse", tool_name="Write", tool_input={"file_path": "notes.txt"})

    def command(*args: str) -> Callable[[], float]:
        return lambda: scratch.run(scratch.hayward, *args)[0]

    def undo() -> float:
        scratch.destructive_call("rm notes.txt")
        (scratch.project / "notes.txt").unlink()
        return command("undo")()

    cases: dict[str, Callable[[], float]] = {
        "`snapshots list`": command("snapshots", "list"),
        "`snapshots list --json`": command("snapshots", "list", "--json"),
        "`undo`": undo,
        "`snapshots prune`": command("snapshots", "prune", "--execute"),
        "Hook: `rm notes.txt`": partial(scratch.destructive_call, "rm notes.txt"),
        "Checkpoint": scratch.checkpoint_of_changes,
    }
    print(f"\n| Snapshots in the store; ms | {' | '.join(cases)} |\n|---{'|---' * len(cases)}|")
    for before, size in zip([0, *sizes], sizes, strict=False):
        for _ in range((size - before) // 10):
            scratch.checkpoint_of_changes()
            scratch.destructive_call("rm notes.txt")
            for _ in range(8):
                scratch.write("notes.txt", str(time.time_ns()))
                scratch.hook(edit)
        times = [statistics.median(work() for _ in range(rounds)) for work in cases.values()]
        print(f"| {size} | {' | '.join(f'{ms:.1f}' for ms in times)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hayward", type=Path, help="a release build")
    parser.add_argument("--files", type=int, default=50_000)
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--large-mb", type=int, default=500)
    parser.add_argument("--snapshots", type=int, default=10_000)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Repository(Path(folder).resolve(), args.hayward.resolve(), args.files)
        print(f"{args.files} files; medians of {args.rounds} whole processes, taken in turn\n")
        print("| Case | Hayward ms | `git status` ms | Ratio |\n|---|---|---|---|")
        cases: list[tuple[str, Callable[[], float]]] = [
            ("What a prompt waits", lambda: scratch.prompt()[0]),
            ("Checkpoint, nothing new", lambda: scratch.prompt()[1]),
            ("Checkpoint, five files new", scratch.checkpoint_of_changes),
        ]
        row(scratch, "First checkpoint (once)", lambda: scratch.prompt()[1], 1)
        cases += [(f"`{line}`", partial(scratch.destructive_call, line)) for line in LINES]
        for name, work in cases:
            row(scratch, name, work, args.rounds)
        large_file(scratch, args.large_mb)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Repository(Path(folder).resolve(), args.hayward.resolve(), 100)
        full_store(scratch, [args.snapshots // 10, args.snapshots], args.rounds)


if __name__ == "__main__":
    main()
