#!/usr/bin/env python3
"""Prints the functions that the hook runs, for src/hook/functions.txt. Linux on x86-64 only.

A copy of the program gets a breakpoint at the start of every function, and answers real events.
"""

import argparse
import ctypes
import os
import re
import signal
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

from hook import sample_commands, with_rules
from routing import WRITTEN, add_skill, table
from scratch import Scratch

BREAKPOINT = 0xCC
TRACE_ME, PEEK_USER, POKE_USER, CONTINUE = 0, 3, 6, 7
INSTRUCTION_POINTER = 16 * 8
EVENTS = 200
# A function that fewer events run stays where it is.
LEAST_EVENTS = 4

ptrace = ctypes.CDLL(None).ptrace
ptrace.argtypes, ptrace.restype = [ctypes.c_long] * 4, ctypes.c_long


def output(*command: str | Path) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def without_hashes(symbol: str) -> str:
    """Rust's hashes differ from one build to the next."""
    if symbol.startswith("_R"):
        return re.sub(r"Cs\w{8,12}?_(?=\d)", "Cs*_", symbol.split(".")[0]) + "*"
    return re.sub(r"17h[0-9a-f]{16}E.*", "17h*", symbol)


class Traced:
    def __init__(self, hayward: Path, copy: Path) -> None:
        self.copy, self.original = copy, hayward.read_bytes()
        self.functions = {
            int(address, 16): (without_hashes(name), int(size, 16))
            for address, size, name in re.findall(
                r"(?m)^(\w+) (\w+) [tTwWi] (\S+)$", output("nm", "-S", hayward)
            )
        }
        segments = output("readelf", "-lW", hayward)
        offset, address = re.findall(r"LOAD +(\w+) (\w+) .* R E", segments)[0]
        self.shift = int(address, 16) - int(offset, 16)
        patched = bytearray(self.original)
        for start in self.functions:
            patched[start - self.shift] = BREAKPOINT
        copy.write_bytes(patched)
        copy.chmod(0o755)

    def functions_run(self, scratch: Scratch, event: bytes) -> set[int]:
        stdin = self.copy.with_name("event")
        stdin.write_bytes(event)
        if (child := os.fork()) == 0:
            os.dup2(os.open(stdin, os.O_RDONLY), 0)
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
            os.chdir(scratch.project)
            ptrace(TRACE_ME, 0, 0, 0)
            os.execve(self.copy, ["hayward", "hook", "claude"], scratch.env)
        os.waitpid(child, 0)
        maps = Path(f"/proc/{child}/maps").read_text().splitlines()
        base = next(int(line.split("-")[0], 16) for line in maps if str(self.copy) in line)
        reached, passed_on = set(), 0
        with Path(f"/proc/{child}/mem").open("r+b", buffering=0) as memory:
            while ptrace(CONTINUE, child, 0, passed_on) == 0:
                if not os.WIFSTOPPED(status := os.waitpid(child, 0)[1]):
                    break
                if (passed_on := os.WSTOPSIG(status)) == signal.SIGTRAP:
                    start, passed_on = ptrace(PEEK_USER, child, INSTRUCTION_POINTER, 0) - 1, 0
                    at = start - base - self.shift
                    os.pwrite(memory.fileno(), self.original[at : at + 1], start)
                    ptrace(POKE_USER, child, INSTRUCTION_POINTER, start)
                    reached.add(start - base)
        return reached

    def names(self, runs: Counter[int]) -> list[str]:
        """One name may stand for many copies of a generic function, so the densest come first."""
        used: Counter[str] = Counter()
        sizes: Counter[str] = Counter()
        for start, (name, size) in self.functions.items():
            used[name] += size * runs[start] * (runs[start] >= LEAST_EVENTS)
            sizes[name] += size
        return sorted(+used, key=lambda name: (-round(used[name] / sizes[name]), name))


def prompt_events(scratch: Scratch, hayward: Path) -> list[bytes]:
    """Adds a note, and enough skills for the search of a large index, and gives prompts for them."""
    rows = table(WRITTEN / "skills.txt")
    for number, row in enumerate(rows * 11):
        add_skill(scratch, {"name": f"{row[0]}-{number}", "description": row[1], "body": ""})
    scratch.run(hayward, "memory", "add", "The integration tests need the VPN")
    time.sleep(0.1)
    events = [scratch.event("UserPromptSubmit", prompt=row[2]) for row in rows]
    scratch.run(hayward, "hook", "claude", stdin=events[0])
    return events


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hayward", type=Path, help="built with CARGO_PROFILE_RELEASE_STRIP=none")
    parser.add_argument("commands", type=Path, help="agent-commands.jsonl")
    args = parser.parse_args()
    hayward = args.hayward.resolve()
    calls: Counter[int] = Counter()
    prompts: Counter[int] = Counter()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        root = Path(folder).resolve()
        scratch, traced = with_rules(root, hayward, 1000), Traced(hayward, root / "traced")
        scratch.run(hayward, "hook", "claude", stdin=scratch.shell_event("true", 0))
        for number, line in enumerate(sample_commands(args.commands, EVENTS, seed=2)):
            event = scratch.shell_event(line, number, "PreToolUse" if number % 5 else "PostToolUse")
            calls.update(traced.functions_run(scratch, event))
        for event in prompt_events(scratch, hayward):
            prompts.update(traced.functions_run(scratch, event))
    # A tool call is the commoner event, so it gets the tightest place.
    print("\n".join(dict.fromkeys(traced.names(calls) + traced.names(prompts))))


if __name__ == "__main__":
    main()
