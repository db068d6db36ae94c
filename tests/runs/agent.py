"""A scripted agent for tests: `agent.py FOLDER [NAME]`.

FOLDER/script.json maps "ROLE SLICE" or "ROLE" to a list of turns, of which the last repeats. A turn
has `sh` (run in the worktree), `report` (laid over the role's default; null for none) and `exit`.
Every call is appended to FOLDER/calls.jsonl.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

folder = Path(sys.argv[1])
dispatch = json.loads(Path(os.environ["HAYWARD_DISPATCH"]).read_text())
role = dispatch["role"]
key = f"{role} {dispatch.get('slice', '')}".strip()

log = folder / "calls.jsonl"
earlier = log.read_text().count(f'{{"key": {json.dumps(key)},') if log.exists() else 0
call = {
    "key": key,
    "agent": sys.argv[2:],
    "dispatch": dispatch,
    "prompt": sys.stdin.read(),
    "cwd": os.getcwd(),
    "env": {k: v for k, v in os.environ.items() if k.startswith("HAYWARD") or k == "TMPDIR"},
    "files": {k: Path(v).read_text() for k, v in dispatch["files"].items()},
}
with log.open("a") as file:
    file.write(json.dumps(call) + "\n")

script = json.loads((folder / "script.json").read_text())
turns = script.get(key, script.get(role, [{}]))
turn = turns[min(earlier, len(turns) - 1)]
if "sh" in turn:
    env = {**os.environ, "SHARED": str(folder), "ID": dispatch.get("slice", "")}
    subprocess.run(["sh", "-ec", turn["sh"]], check=True, env=env)

report = {"status": "READY_FOR_ACCEPTANCE", "summary": f"The {role} agent's own account."}
if role in ("review", "audit"):
    report |= {"status": "CLEAR", "covered": [row["id"] for row in dispatch["contract"]]}
elif role == "diagnose" and "question" in dispatch:
    report |= {"status": "READY_FOR_HUMAN", "question": dispatch["question"]}
elif role == "diagnose":
    report |= {"guidance": "Try another way."}
if turn.get("report", {}) is not None:
    Path(os.environ["HAYWARD_REPORT"]).write_text(json.dumps(report | turn.get("report", {})))
sys.exit(turn.get("exit", 0))
