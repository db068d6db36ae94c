#!/usr/bin/env python3
"""Measures the router: accuracy and abstention on public data, other languages, and speed.

    python3 bench/routing.py HAYWARD ROUTING_DATA [--only accuracy|languages|speed]

ROUTING_DATA has one folder for each set, with skills.jsonl (name, description, body),
queries.jsonl (id, prompt, gold) and perhaps ledger.jsonl. A third of the prompts, chosen by a hash
of the id, was held out while the router's constants were set, and is reported apart.
"""

import argparse
import hashlib
import json
import random
import statistics
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from scratch import Scratch

Row = dict[str, Any]
WRITTEN = Path(__file__).parent.parent / "tests/data/routing"


def rows(path: Path) -> list[Row]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def table(path: Path) -> list[list[str]]:
    lines = path.read_text(encoding="utf-8").splitlines()
    return [line.split(" | ") for line in lines if not line.startswith("#")]


class Project(Scratch):
    def __init__(self, root: Path, binary: Path) -> None:
        super().__init__(root)
        self.binary = self.install(binary)

    def route(self, prompt: str) -> Row:
        route: Row = json.loads(
            self.run(self.binary, "--json", "route", "-", stdin=prompt.encode())[1]
        )
        return route


def add_skill(scratch: Scratch, skill: Row) -> None:
    name, description = (
        json.dumps(skill[key], ensure_ascii=False) for key in ("name", "description")
    )
    text = f"---\nname: {name}\ndescription: {description}\n---\n{skill['body']}\n"
    scratch.write(f".agents/skills/{skill['name'].replace('/', '-')}/SKILL.md", text)


@contextmanager
def project_with(binary: Path, skills: list[Row]) -> Iterator[Project]:
    with tempfile.TemporaryDirectory(prefix="hayward-bench-", ignore_cleanup_errors=True) as root:
        project = Project(Path(root).resolve(), binary)
        for skill in skills:
            add_skill(project, skill)
        project.commit()
        yield project


def percent(flags: list[bool]) -> float:
    return 100 * statistics.fmean(flags)


def score(label: str, routed: list[tuple[Row, Row]]) -> tuple[float, float]:
    """Prints and returns top-1, and how often the primary fires and is right."""
    needing = [(query["gold"], route) for query, route in routed if query["gold"]]
    first = percent([route["ranking"][0]["name"] in gold for gold, route in needing])
    right = percent([route["primary"] in gold for gold, route in needing])
    idle = [route["primary"] is not None for query, route in routed if not query["gold"]]
    fires = f"; fires on {percent(idle):.1f}% of {len(idle)} that need none" if idle else ""
    print(f"{label:32} top-1 {first:.1f}%, primary right {right:.1f}% of {len(needing)}{fires}")
    return first, right


def accuracy(binary: Path, data: Path, parts: list[str]) -> None:
    def part_of(query: Row) -> str:
        return "tuning" if hashlib.sha256(query["id"].encode()).digest()[0] % 3 else "held-out"

    def measure(label: str, project: Project, queries: list[Row]) -> list[tuple[float, float]]:
        chosen = ([query for query in queries if part_of(query) == part] for part in parts)
        routed = ([(query, project.route(query["prompt"])) for query in some] for some in chosen)
        return [score(f"{label}, {part}", some) for part, some in zip(parts, routed, strict=True)]

    results = []
    for folder in sorted(path for path in data.iterdir() if path.is_dir()):
        queries = rows(folder / "queries.jsonl")
        with project_with(binary, rows(folder / "skills.jsonl")) as project:
            results.append(measure(folder.name, project, queries))
            if (ledger := folder / "ledger.jsonl").exists():
                project.run(binary, "replay", "--import", ledger, "--learn", "--adopt")
                measure(f"{folder.name} with ledger", project, queries)
    for part, sets in zip(parts, zip(*results, strict=True), strict=True):
        first, right = map(statistics.fmean, zip(*sets, strict=True))
        print(f"{'mean, ' + part:32} top-1 {first:.1f}%, primary right {right:.1f}%")


def languages(binary: Path, data: Path) -> None:
    """Model-written prompts for model-written English skills, among public ones."""
    written = table(WRITTEN / "skills.txt")
    skills = [{"name": row[0], "description": row[1], "body": ""} for row in written]
    public = [skill for path in sorted(data.glob("*/skills.jsonl")) for skill in rows(path)]
    public = [skill for skill in public if all(skill["name"] != row[0] for row in written)]
    skills += random.Random(0).sample(public, 200 - len(skills))
    with project_with(binary, skills) as project:
        for column, language in enumerate(["English", "Chinese", "Portuguese"]):
            everyday = table(WRITTEN / "everyday.txt")
            idle: list[Row] = [{"prompt": row[column], "gold": []} for row in everyday]
            sets: dict[str, list[Row]] = {
                "tuning": [{"prompt": row[column + 2], "gold": row[:1]} for row in written]
            }
            if column:
                further = table(WRITTEN / "further.txt")
                sets["held-out"] = [{"prompt": row[column], "gold": row[:1]} for row in further]
            if language == "Chinese":
                casual = table(WRITTEN / "chinese.txt")
                for at, part in enumerate(sets, start=1):
                    sets[part] += [{"prompt": row[at], "gold": row[:1]} for row in casual]
            for part, queries in sets.items():
                routed = [(query, project.route(query["prompt"])) for query in queries + idle]
                score(f"{language}, {part}", routed)


def speed(binary: Path, data: Path, count: int) -> None:
    """Each skill is a new mix of the public ones' sentences, with a body of about 7 KB."""
    dice = random.Random(0)
    public = [skill for path in sorted(data.glob("*/skills.jsonl")) for skill in rows(path)]
    sentences = [text for skill in public for text in skill["description"].split(". ")]
    lines = [line for skill in public for line in skill["body"].splitlines() if line]
    prompts = [
        row["prompt"]
        for path in sorted(data.glob("*/queries.jsonl"))
        for row in dice.sample(rows(path), 70)
    ]

    def invent(number: int) -> Row:
        name, description = (
            f"{dice.choice(public)['name']}-{number}",
            ". ".join(dice.sample(sentences, 3)),
        )
        return {
            "name": name,
            "description": description,
            "body": "\n".join(dice.sample(lines, 100)),
        }

    skills = [invent(number) for number in range(count)]
    with project_with(binary, skills) as project:

        def time_route(prompt: str) -> float:
            return project.run(project.binary, "route", "-", stdin=prompt.encode())[0]

        empty, build = project.build_empty_program(), time_route(prompts[0])
        unchanged = statistics.median(map(time_route, prompts[:5]))
        add_skill(project, invent(0) | {"name": skills[0]["name"]})
        update = time_route(prompts[0])
        project.commit()
        project.run(binary, "memory", "add", "The integration tests need the VPN")
        print(
            f"{count} skills: build {build:.0f} ms, update {update:.0f} ms, route {unchanged:.1f} ms"
        )
        # With no pause, each prompt meets the checkpoint that an earlier one started.
        for pause in (0.0, 0.3):
            pairs = []
            for prompt in prompts[::2]:
                time.sleep(pause)
                project.run(empty)
                base, event = (
                    project.run(empty)[0],
                    project.event("UserPromptSubmit", prompt=prompt),
                )
                pairs.append((project.run(project.binary, "hook", "claude", stdin=event)[0], base))
            hook, base = map(statistics.median, zip(*pairs, strict=True))
            print(
                f"  prompts {pause} s apart: {hook:.2f} ms, {hook / base:.2f} times an empty program"
            )
        project.run(binary, "snapshots", "list")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hayward", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=["accuracy", "languages", "speed"])
    parser.add_argument("--part", choices=["tuning", "held-out"], help="of the public prompts")
    args = parser.parse_args()
    binary, data = args.hayward.resolve(), args.data.resolve()
    if args.only in (None, "accuracy"):
        accuracy(binary, data, [args.part] if args.part else ["tuning", "held-out"])
    if args.only in (None, "languages"):
        languages(binary, data)
    if args.only in (None, "speed"):
        for count in (200, 10_000):
            speed(binary, data, count)


if __name__ == "__main__":
    main()
