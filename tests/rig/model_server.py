"""A scripted model that logs every request. README.md gives the format of its turns."""

import json
import re
import threading
import time
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, TextIO

from protocols import ENCODERS, HOST_BY_PATH, Json, native_call, vendor_error


def strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, (list, dict)):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from strings(inner)


def offered_tools(request: Json) -> list[Json]:
    """Newer Codex models carry their tools inside `input`, not in `tools`."""
    holders = [request, *request.get("input", [])]
    return [
        tool
        for holder in holders
        for tool in holder.get("tools") or []
        if tool != {"functionDeclarations": []}
    ]


def matches(turn: Json, host: str, side: bool, text: str) -> bool:
    return (
        turn.get("host", host) == host
        and turn.get("side", False) == side
        and all(needle in text for needle in strings(turn.get("when")))
        and not any(needle in text for needle in strings(turn.get("unless")))
    )


def expand(turn: Json, host: str, request: Json) -> Json:
    """Replaces the portable shorthands of a turn with what this host understands."""
    if "capture" in turn and (found := re.search(turn["capture"], "\n".join(strings(request)))):
        turn = json.loads(
            re.sub(
                r"<<(\d)>>", lambda mark: json.dumps(found[int(mark[1])])[1:-1], json.dumps(turn)
            )
        )
    turn = {"text": "", "input_tokens": 100, **turn}
    turn["calls"] = [native_call(host, call) for call in turn.get("calls", [])]
    if "error" in turn:
        turn.update(vendor_error(host, turn["error"]))
    if "report" in turn and any(
        tool.get("name") == "StructuredOutput" for tool in offered_tools(request)
    ):
        turn["calls"].append({"name": "StructuredOutput", "input": turn["report"]})
    elif "report" in turn:
        turn["text"] += json.dumps(turn["report"])
    return turn


class ModelServer(ThreadingHTTPServer):
    def __init__(self, port: int, turns: list[Json], log: TextIO) -> None:
        super().__init__(("127.0.0.1", port), Handler)
        self.unused, self.log, self.lock = dict(enumerate(turns)), log, threading.Lock()

    def take_turn(self, host: str, path: str, request: Json, raw: str) -> Json:
        """Logs one request and returns the turn that answers it."""
        side, text = not offered_tools(request), "\n".join([raw, *strings(request)])
        with self.lock:
            index = next(
                (i for i, turn in self.unused.items() if matches(turn, host, side, text)), None
            )
            print(
                json.dumps({"host": host, "path": path, "turn": index, "body": request}),
                file=self.log,
                flush=True,
            )
            if index is None:
                return {"text": "done"}
            return (
                self.unused[index] if self.unused[index].get("repeat") else self.unused.pop(index)
            )


class Handler(BaseHTTPRequestHandler):
    server: ModelServer

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def reply(
        self,
        status: int,
        body: Json | str,
        kind: str = "application/json",
        headers: Json | None = None,
    ) -> None:
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        for name, value in {
            "content-type": kind,
            "content-length": len(data),
            **(headers or {}),
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def do_POST(self) -> None:
        raw = self.rfile.read(int(self.headers.get("content-length", 0))).decode()
        request, path = json.loads(raw or "{}"), self.path.split("?")[0]
        if path.endswith(("count_tokens", ":countTokens")):
            return self.reply(200, {"input_tokens": len(raw) // 4, "totalTokens": len(raw) // 4})
        host = next((host for suffix, host in HOST_BY_PATH.items() if path.endswith(suffix)), None)
        if host is None:
            return self.reply(404, {})
        turn = expand(self.server.take_turn(host, path, request, raw), host, request)
        time.sleep(turn.get("delay", 0))
        if "status" in turn:
            return self.reply(turn["status"], turn.get("body", {}), headers=turn.get("headers"))
        events = list(ENCODERS[host](turn, request))
        if path.endswith(":generateContent"):
            return self.reply(200, events[0])
        stream = "".join(
            (f"event: {e['type']}\n" if "type" in e else "") + f"data: {json.dumps(e)}\n\n"
            for e in events
        )
        return self.reply(
            200, stream + ("data: [DONE]\n\n" if host == "opencode" else ""), "text/event-stream"
        )

    do_GET = do_POST
