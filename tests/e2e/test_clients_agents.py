"""Real coding agents, run whole under their presets. A mock model has each run one command, and then signs off."""

import json
from collections.abc import Iterable
from typing import Any

import pytest
from harness import SECRET, Request, Response, World, machine
from harness.messages import Handler

pytestmark = pytest.mark.slow

COMMAND = "env > seen.txt; echo made-$((6 * 7))"
FAREWELL = "All done here."


def has_result(request: Request) -> bool:
    return b"made-42" in request.body


def events(items: Iterable[dict[str, Any]]) -> Response:
    named = ((f"event: {item['type']}\n" if "type" in item else "", json.dumps(item)) for item in items)
    pieces = (f"{name}data: {data}\n\n".encode() for name, data in named)
    return Response(pieces, headers={"Content-Type": "text/event-stream"})


def anthropic(request: Request) -> Response:
    if request.path != "/v1/messages":
        return Response("{}", 404)
    if has_result(request) or not json.loads(request.body).get("tools"):
        block, delta, stop = {"type": "text", "text": ""}, {"type": "text_delta", "text": FAREWELL}, "end_turn"
    else:
        block, stop = {"type": "tool_use", "id": "toolu_1", "name": "Bash", "input": {}}, "tool_use"
        delta = {"type": "input_json_delta", "partial_json": json.dumps({"command": COMMAND})}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": "mock", "content": [], "usage": usage}
    return events(
        [
            {"type": "message_start", "message": message},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
            {"type": "message_stop"},
        ]
    )


def openai(request: Request) -> Response:
    if request.method != "POST":
        return Response("{}", 426 if request.headers["Upgrade"] else 404)  # 426: use HTTP, not WebSocket
    if has_result(request):
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": FAREWELL}]}
    else:
        arguments = json.dumps({"cmd": COMMAND})
        item = {"type": "function_call", "call_id": "call_1", "name": "exec_command", "arguments": arguments}
    return events(
        [
            {"type": "response.created", "response": {"id": "resp_1"}},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": "resp_1"}},
        ]
    )


def gemini_reply(request: Request) -> dict[str, Any]:
    call = {"functionCall": {"name": "run_shell_command", "args": {"command": COMMAND}}}
    content = {"role": "model", "parts": [{"text": FAREWELL} if has_result(request) else call]}
    return {"candidates": [{"content": content, "finishReason": "STOP"}]}


def gemini(request: Request) -> Response:
    reply = gemini_reply(request)
    return events([reply]) if "stream" in request.path else Response(json.dumps(reply))


@pytest.mark.parametrize(
    ("preset", "host", "model", "variable", "field", "command"),
    [
        (
            *("claude-code", "api.anthropic.com", anthropic, "ANTHROPIC_API_KEY", "x-api-key"),
            "claude --dangerously-skip-permissions --print Go",
        ),
        (
            *("codex", "api.openai.com", openai, "CODEX_API_KEY", "authorization"),
            "codex exec --skip-git-repo-check --dangerously-bypass-approvals-and-sandbox Go",
        ),
        (
            *("gemini-cli", "generativelanguage.googleapis.com", gemini, "GEMINI_API_KEY", "x-goog-api-key"),
            "gemini --yolo --skip-trust --model gemini-2.5-flash --prompt Go",
        ),
    ],
    ids=["claude-code", "codex", "gemini-cli"],
)
def test_agent(world: World, preset: str, host: str, model: Handler, variable: str, field: str, command: str) -> None:
    api = world.http(host, model)
    world.http("chatgpt.com", lambda _: Response("{}", 404))  # Codex asks it for a list of models
    path = f"{machine.TOOLS}/agents/node_modules/.bin:{machine.TOOLS}/node/bin:{machine.PATH}"
    result = world.sh(command, "--preset", preset, env={"PATH": path, variable: SECRET}, timeout=180)
    assert (result.code, result.out.strip()) == (0, FAREWELL)
    assert "HTTPS_PROXY" in world.read("seen.txt")
    assert SECRET not in world.read("seen.txt") + result.err
    calls = [request for request in api.requests if request.method == "POST"]
    assert {request.headers[field].removeprefix("Bearer ") for request in calls} == {SECRET}
