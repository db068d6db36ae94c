#!/usr/bin/env python3
"""Times `hayward tickets` on generated trackers, beside the cost of starting Hayward at all.

Usage: tickets.py HAYWARD [FOLDER_OR_FILE...]   (further paths are real trackers to time too)
"""

import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

RUNS = 15
TICKET = """# {number:02} — Show order {number}

**What to build:** a customer opens an order and sees its lines, totals and delivery state.

**Blocked by:** {blocker}

**Status:** ready-for-agent

## Acceptance criteria

- [ ] The lines add up to the total
  Check: `python3 -m unittest tests.test_order_{number}`
- [ ] An order of another customer is not found
"""


def write_tracker(folder: Path, count: int) -> Path:
    issues = folder / f"tickets-{count}" / "issues"
    issues.mkdir(parents=True)
    for number in range(1, count + 1):
        blocker = f"{number - 1:02} (the order before)" if number > 1 else "None"
        text = TICKET.format(number=number, blocker=blocker)
        (issues / f"{number:02}-order.md").write_text(text, encoding="utf-8")
    return issues.parent


def children_cpu_ms() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (usage.ru_utime + usage.ru_stime) * 1000


def median_cpu_ms(command: list[str], home: Path) -> float:
    times = []
    for _ in range(RUNS):
        before = children_cpu_ms()
        subprocess.run(command, env={"HOME": str(home)}, stdout=subprocess.DEVNULL, check=True)
        times.append(children_cpu_ms() - before)
    return statistics.median(times)


def main() -> None:
    hayward, *real = sys.argv[1:]
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch)
        generated = [write_tracker(home, count) for count in (1, 500, 5000)]
        print(f"| Input | Median CPU ms of {RUNS} runs |\n|---|---|")
        print(f"| `--version` | {median_cpu_ms([hayward, '--version'], home):.1f} |")
        for path in [*generated, *map(Path, real)]:
            command = [hayward, "tickets", str(path), "--json"]
            print(f"| {path.name} | {median_cpu_ms(command, home):.1f} |")


if __name__ == "__main__":
    main()
