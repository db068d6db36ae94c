"""What the benchmarks share: a project with a throwaway home, and whole processes timed in it."""

import json
import os
import subprocess
import time
from pathlib import Path

GNU_TIME = Path("/usr/bin/time")


class Scratch:
    def __init__(self, root: Path) -> None:
        self.root, self.project = root, root / "project"
        self.env = {
            "HOME": str(root),
            "HAYWARD_HOME": str(root / "state"),
            "PATH": f"{root}/bin:/usr/local/bin:/usr/bin:/bin",
            "GIT_CONFIG_NOSYSTEM": "1",
        }
        self.project.mkdir()
        identity = "[user]\nname = Bench\nemail = bench@example.com\n"
        self.write("../.gitconfig", identity + "[gc]\nauto = 0\n")

    def write(self, name: str, text: str) -> Path:
        path = self.project / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    def run(
        self, *command: str | Path, stdin: bytes = b"", may_fail: bool = False
    ) -> tuple[float, bytes]:
        """Milliseconds for the whole process, and what it printed."""
        start = time.perf_counter()
        done = subprocess.run(
            command, input=stdin, capture_output=True, check=False, cwd=self.project, env=self.env
        )
        milliseconds = (time.perf_counter() - start) * 1000
        if done.returncode and not may_fail:
            raise SystemExit(f"{command} failed:\n{done.stderr.decode()[-2000:]}")
        return milliseconds, done.stdout

    def sh(self, script: str) -> None:
        self.run("sh", "-ec", script)

    def commit(self) -> None:
        self.sh("git init -q; git add -A; git commit -qm Work")

    def event(self, name: str, **keys: object) -> bytes:
        """A hook event in Claude Code's form."""
        common = {"hook_event_name": name, "session_id": "bench", "cwd": str(self.project)}
        return json.dumps(common | keys).encode()

    def shell_event(self, line: str, number: int, name: str = "PreToolUse") -> bytes:
        return self.event(
            name,
            transcript_path=str(self.root / ".gitconfig"),
            tool_name="Bash",
            tool_input={"command": line},
            tool_use_id=f"toolu_{number}",
        )

    def run_for_peak(self, *command: str | Path, stdin: bytes = b"") -> tuple[float, float]:
        """Milliseconds and peak MB, by GNU time: a child of Python starts with Python's own peak."""
        if os.uname().sysname != "Linux" or not GNU_TIME.exists():
            return self.run(*command, stdin=stdin)[0], float("nan")
        report = self.root / "peak"
        milliseconds, _ = self.run(GNU_TIME, "-f", "%M", "-o", report, *command, stdin=stdin)
        return milliseconds, int(report.read_text()) / 1024

    def build_empty_program(self) -> Path:
        empty = self.root / "empty"
        subprocess.run(["rustc", "-O", "-o", empty, "-"], input=b"fn main() {}", check=True)
        return empty

    def install(self, program: Path) -> Path:
        """A copy that Linux caches page by page, as it does after a restart. One that `cp` has just
        written is cached in large pieces, and starts up to a quarter sooner."""
        copy = self.write(f"../bin/{program.name}", "")
        with program.open("rb") as source, copy.open("wb", buffering=0) as target:
            while page := source.read(4096):
                target.write(page)
        copy.chmod(0o755)
        return copy
