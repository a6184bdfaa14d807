"""Mock models for real agents. Each makes the tool calls that it was given, one a turn, and then signs off."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

from harness import Request, Response

FAREWELL = "All done here."

Call = tuple[str, dict[str, Any]]  # a tool and its arguments


def events(items: Iterable[dict[str, Any]]) -> Response:
    named = ((f"event: {item['type']}\n" if "type" in item else "", json.dumps(item)) for item in items)
    pieces = (f"{name}data: {data}\n\n".encode() for name, data in named)
    return Response(pieces, headers={"Content-Type": "text/event-stream"})


def all_text(value: object) -> str:
    if isinstance(value, dict):
        value = list(value.values())
    return "\n".join(map(all_text, value)) if isinstance(value, list) else str(value)


class Model:
    def __init__(self, calls: Sequence[Call]) -> None:
        self.calls = calls
        self.results: list[str] = []  # what the model read after each call
        self.prompt = ""  # all of the first request

    def next_call(self, body: dict[str, Any], results: list[object]) -> Call | None:
        if not body.get("tools"):
            return None
        self.prompt = self.prompt or all_text(body)
        if len(results) > len(self.results):
            self.results = [all_text(result) for result in results]
        return self.calls[len(results)] if len(results) < len(self.calls) else None


class Anthropic(Model):
    def __call__(self, request: Request) -> Response:
        if request.path != "/v1/messages":
            return Response("{}", 404)
        body = json.loads(request.body)
        blocks = [block for one in body["messages"] if isinstance(one["content"], list) for block in one["content"]]
        results: list[object] = [block for block in blocks if block["type"] == "tool_result"]
        if call := self.next_call(body, results):
            block, stop = {"type": "tool_use", "id": f"toolu_{len(results)}", "name": call[0], "input": {}}, "tool_use"
            delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
        else:
            block, delta, stop = {"type": "text", "text": ""}, {"type": "text_delta", "text": FAREWELL}, "end_turn"
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {"id": f"msg_{len(results)}", "type": "message", "role": "assistant", "model": "mock", "content": []}
        return events(
            [
                {"type": "message_start", "message": message | {"usage": usage}},
                {"type": "content_block_start", "index": 0, "content_block": block},
                {"type": "content_block_delta", "index": 0, "delta": delta},
                {"type": "content_block_stop", "index": 0},
                {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
                {"type": "message_stop"},
            ]
        )


class OpenAI(Model):
    def __call__(self, request: Request) -> Response:
        if request.method != "POST":
            return Response("{}", 426 if request.headers["Upgrade"] else 404)  # 426: use HTTP, not WebSocket
        body = json.loads(request.body)
        results: list[object] = [item for item in body["input"] if item.get("type") == "function_call_output"]
        if call := self.next_call(body, results):
            namespace, _, name = call[0].rpartition(".")
            item: dict[str, Any] = {"type": "function_call", "call_id": f"call_{len(results)}", "name": name}
            item |= {"arguments": json.dumps(call[1])} | ({"namespace": namespace} if namespace else {})
        else:
            item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": FAREWELL}]}
        return events(
            [
                {"type": "response.created", "response": {"id": "resp_1"}},
                {"type": "response.output_item.done", "item": item},
                {"type": "response.completed", "response": {"id": "resp_1"}},
            ]
        )


class Gemini(Model):
    def __call__(self, request: Request) -> Response:
        body = json.loads(request.body)
        parts = [part for content in body["contents"] for part in content["parts"]]
        call = self.next_call(body, [part for part in parts if "functionResponse" in part])
        part = {"functionCall": {"name": call[0], "args": call[1]}} if call else {"text": FAREWELL}
        reply = {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}
        return events([reply]) if "stream" in request.path else Response(json.dumps(reply))
