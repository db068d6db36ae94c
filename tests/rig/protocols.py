"""One scripted turn, in the wire format of each vendor and with the tool names of its host."""

import itertools
import json
import shlex
import time
from collections.abc import Callable, Iterator
from typing import Any

Json = dict[str, Any]
_ids = itertools.count(1)


def new_id(prefix: str) -> str:
    return f"{prefix}_{time.time_ns() // 10**6:x}{next(_ids):03d}"


def anthropic(turn: Json, request: Json) -> Iterator[Json]:
    usage = {"input_tokens": turn["input_tokens"], "output_tokens": 10}
    message = {"id": new_id("msg"), "type": "message", "role": "assistant", "content": []}
    yield {
        "type": "message_start",
        "message": {**message, "model": request["model"], "usage": usage},
    }
    blocks: list[tuple[Json, Json]] = []
    if turn["text"]:
        blocks.append(({"type": "text", "text": ""}, {"type": "text_delta", "text": turn["text"]}))
    for call in turn["calls"]:
        start = {"type": "tool_use", "id": new_id("toolu"), "name": call["name"], "input": {}}
        blocks.append(
            (start, {"type": "input_json_delta", "partial_json": json.dumps(call["input"])})
        )
    for index, (block, delta) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    reason = "tool_use" if turn["calls"] else "end_turn"
    yield {"type": "message_delta", "usage": usage, "delta": {"stop_reason": reason}}
    yield {"type": "message_stop"}


def responses(turn: Json, _request: Json) -> Iterator[Json]:
    items: list[Json] = []
    if turn["text"]:
        content = [{"type": "output_text", "text": turn["text"]}]
        items.append(
            {"type": "message", "id": new_id("msg"), "role": "assistant", "content": content}
        )
    for call in turn["calls"]:
        item = {
            "call_id": new_id("call"),
            **{k: call[k] for k in ("name", "namespace") if k in call},
        }
        if isinstance(call["input"], str):  # Free-form tools: apply_patch, exec.
            items.append({**item, "type": "custom_tool_call", "input": call["input"]})
        else:
            items.append({**item, "type": "function_call", "arguments": json.dumps(call["input"])})
    response, tokens = new_id("resp"), turn["input_tokens"]
    yield {"type": "response.created", "response": {"id": response}}
    for index, item in enumerate(items):
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    usage = {"input_tokens": tokens, "output_tokens": 10, "total_tokens": tokens + 10}
    yield {"type": "response.completed", "response": {"id": response, "usage": usage}}


def chat(turn: Json, request: Json) -> Iterator[Json]:
    head = {"id": new_id("chatcmpl"), "object": "chat.completion.chunk", "model": request["model"]}
    delta = {"role": "assistant", "content": turn["text"]}
    for index, call in enumerate(turn["calls"]):
        function = {"name": call["name"], "arguments": json.dumps(call["input"])}
        entry = {"index": index, "id": new_id("call"), "type": "function", "function": function}
        delta.setdefault("tool_calls", []).append(entry)
    yield {**head, "choices": [{"index": 0, "delta": delta}]}
    tokens, reason = turn["input_tokens"], "tool_calls" if turn["calls"] else "stop"
    usage = {"prompt_tokens": tokens, "completion_tokens": 10, "total_tokens": tokens + 10}
    yield {**head, "choices": [{"index": 0, "delta": {}, "finish_reason": reason}], "usage": usage}


def gemini(turn: Json, _request: Json) -> Iterator[Json]:
    parts: list[Json] = [{"text": turn["text"]}] if turn["text"] else []
    parts += [{"functionCall": {"name": c["name"], "args": c["input"]}} for c in turn["calls"]]
    tokens = turn["input_tokens"]
    usage = {"promptTokenCount": tokens, "candidatesTokenCount": 10, "totalTokenCount": tokens + 10}
    candidate = {"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}
    yield {"candidates": [candidate], "usageMetadata": usage}


ENCODERS: dict[str, Callable[[Json, Json], Iterator[Json]]] = {
    "claude": anthropic,
    "codex": responses,
    "gemini": gemini,
    "opencode": chat,
}
HOST_BY_PATH = {
    "/messages": "claude",
    "/responses": "codex",
    ":streamGenerateContent": "gemini",
    ":generateContent": "gemini",
    "/chat/completions": "opencode",
}


def native_call(host: str, call: Json) -> Json:
    """Turns the portable `shell`, `read` and `write` into the host's own tool calls."""
    if "shell" in call:
        name = {"claude": "Bash", "codex": "exec_command", "gemini": "run_shell_command"}.get(
            host, "bash"
        )
        return {"name": name, "input": {"cmd" if host == "codex" else "command": call["shell"]}}
    verb = next((verb for verb in ("read", "write") if verb in call), None)
    if verb is None:
        return call
    if host == "codex" and verb == "read":
        return native_call(host, {"shell": "cat " + shlex.quote(call["read"])})
    if host == "codex":
        lines = "".join(f"+{line}\n" for line in call["content"].splitlines())
        patch = f"*** Begin Patch\n*** Add File: {call['write']}\n{lines}*** End Patch\n"
        return {"name": "apply_patch", "input": patch}
    args = {"filePath" if host == "opencode" else "file_path": call[verb]}
    if verb == "write":
        args["content"] = call["content"]
    return {
        "name": {"claude": verb.title(), "gemini": verb + "_file"}.get(host, verb),
        "input": args,
    }


def vendor_error(host: str, kind: str) -> Json:
    """The `status`, `body` and `headers` with which the host's vendor reports this failure."""
    reset = int(time.time()) + 7200
    headers = {"retry-after": "7200"} if kind == "usage-limit" else {}
    if host == "opencode" and not headers:
        headers["retry-after-ms"] = "10"  # Else its six tries take 75 seconds.
    body: Json
    if host == "claude":
        status, code, message = {
            "rate-limit": (429, "rate_limit_error", "Rate limited"),
            "usage-limit": (429, "rate_limit_error", "Rate limited"),
            "overload": (529, "overloaded_error", "Overloaded"),
            "bad-key": (401, "authentication_error", "invalid x-api-key"),
            "no-credit": (
                400,
                "invalid_request_error",
                "Your credit balance is too low to access the API.",
            ),
        }[kind]
        body = {"type": "error", "error": {"type": code, "message": message}}
        if kind == "usage-limit":
            limit = "anthropic-ratelimit-unified-"
            headers |= {limit + "status": "rejected", limit + "reset": str(reset)}
    elif host == "gemini":
        status, code, message = {
            "rate-limit": (429, "RESOURCE_EXHAUSTED", "Resource has been exhausted"),
            "usage-limit": (429, "RESOURCE_EXHAUSTED", "Quota exceeded"),
            "overload": (503, "UNAVAILABLE", "The model is overloaded."),
            "bad-key": (400, "INVALID_ARGUMENT", "API key not valid. Please pass a valid API key."),
            "no-credit": (
                403,
                "PERMISSION_DENIED",
                "This API method requires billing to be enabled.",
            ),
        }[kind]
        daily = {
            "@type": "type.googleapis.com/google.rpc.QuotaFailure",
            "violations": [{"quotaId": "RequestsPerDay"}],
        }
        details = [daily] if kind == "usage-limit" else []
        body = {"error": {"code": status, "status": code, "message": message, "details": details}}
    else:
        status, code, message = {
            "rate-limit": (429, "rate_limit_exceeded", "Rate limit reached"),
            "usage-limit": (429, "usage_limit_reached", "The usage limit has been reached"),
            "overload": (503, "server_is_overloaded", "Overloaded"),
            "bad-key": (401, "invalid_api_key", "Incorrect API key provided"),
            "no-credit": (
                429,
                "insufficient_quota",
                "You exceeded your current quota, check your billing details.",
            ),
        }[kind]
        body = {
            "error": {
                "type": code,
                "code": code,
                "message": message,
                "plan_type": "plus",
                "resets_at": reset,
            }
        }
    return {"status": status, "body": body, "headers": headers}
