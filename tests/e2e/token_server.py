"""A token server whose refresh tokens work once, and whose access tokens end with the next renewal."""

import base64
import json
import secrets
import threading
import urllib.parse
from collections.abc import Callable
from typing import Any

from harness import SECRET, Request, Response

JSON = {"Content-Type": "application/json"}


def jwt(claims: dict[str, Any]) -> str:
    parts = (b'{"alg":"RS256"}', json.dumps(claims).encode(), secrets.token_bytes(64))
    return ".".join(base64.urlsafe_b64encode(part).decode().rstrip("=") for part in parts)


def form_of(request: Request) -> dict[str, str]:
    text = request.body.decode()
    return json.loads(text) if text.startswith("{") else dict(urllib.parse.parse_qsl(text))


class TokenServer:
    def __init__(self, more: Callable[[], dict[str, Any]] = dict) -> None:
        self.issued: list[dict[str, Any]] = []
        self.expired = False
        self.before_reply: Callable[[], object] = lambda: None
        self._more = more
        self._lock = threading.Lock()

    def issue(self) -> dict[str, Any]:
        # Tokens of one server differ in length.
        tokens = {name: secrets.token_hex(20 + len(self.issued) % 3) for name in ("access_token", "refresh_token")}
        self.issued.append({**tokens, "token_type": "Bearer", "expires_in": 3600, "token_version": 2, **self._more()})
        self.expired = False
        return self.issued[-1]

    def tokens(self) -> list[str]:
        return [value for each in self.issued for name, value in each.items() if name.endswith("_token")]

    def accepts(self, request: Request) -> bool:
        return not self.expired and request.headers["authorization"] == f"Bearer {self.issued[-1]['access_token']}"

    def api(self, request: Request) -> Response:
        return Response("welcome") if self.accepts(request) else Response("expired", 401)

    def __call__(self, request: Request) -> Response:
        form = form_of(request)
        basic = "Basic " + base64.b64encode(f"app:{SECRET}".encode()).decode()
        with self._lock:
            renews = self.issued and form.get("refresh_token") == self.issued[-1]["refresh_token"]
            if not (renews or form.get("client_secret") == SECRET or request.headers["authorization"] == basic):
                return Response('{"error": "invalid_grant"}', 400, JSON)
            tokens = self.issue()
        self.before_reply()
        return Response(json.dumps(tokens), 200, {**JSON, "Set-Cookie": "session=a-real-cookie"})
