"""The server's side of Codex's agent identity: it checks Ed25519 signatures, and seals a task's id to the key."""

import base64
import ctypes
import json
import os

from harness import Request, Response
from token_server import JSON, jwt

SODIUM = ctypes.CDLL("libsodium.so")


class Identity:
    def __init__(self) -> None:
        assert SODIUM.sodium_init() >= 0
        seed, public = os.urandom(32), ctypes.create_string_buffer(32)
        SODIUM.crypto_sign_seed_keypair(public, ctypes.create_string_buffer(64), seed)
        self.public = public.raw
        # PKCS #8 with the public key, as Codex writes it.
        self.key = base64.b64encode(
            bytes.fromhex("3051020101300506032b657004220420") + seed + b"\x81\x21\x00" + self.public
        ).decode()
        self.record = {
            "agent_runtime_id": "agent-1",
            "agent_private_key": self.key,
            "account_id": "workspace-1",
            "chatgpt_user_id": "user-1",
            "email": "me@example.test",
            "plan_type": "plus",
            "chatgpt_account_is_fedramp": False,
        }
        self.jwt = jwt({"iss": "issuer", "aud": "codex-app-server", "iat": 1, "exp": 4102444800, **self.record})

    def login(self, form: str) -> str:
        identity = self.jwt if form == "jwt" else self.record
        return json.dumps({"auth_mode": "agentIdentity", "OPENAI_API_KEY": None, "agent_identity": identity})

    def shows_in(self, text: str) -> bool:
        return self.key[22:60] in text or self.jwt.split(".")[1][100:260] in text

    def has_signed(self, subject: str, fields: dict[str, str]) -> bool:
        message = f"{subject}:{fields['timestamp']}".encode()
        signature = base64.b64decode(fields["signature"]).ljust(64)
        return (
            SODIUM.crypto_sign_verify_detached(signature, message, ctypes.c_ulonglong(len(message)), self.public) == 0
        )

    def register(self, request: Request) -> Response:
        if not self.has_signed("agent-1", json.loads(request.body)):
            return Response("{}", 401, JSON)
        curve, box = ctypes.create_string_buffer(32), ctypes.create_string_buffer(48 + 6)
        assert SODIUM.crypto_sign_ed25519_pk_to_curve25519(curve, self.public) == 0
        SODIUM.crypto_box_seal(box, b"task-1", ctypes.c_ulonglong(6), curve)
        return Response(json.dumps({"encrypted_task_id": base64.b64encode(box.raw).decode()}), 200, JSON)

    def accepts(self, request: Request) -> bool:
        scheme, _, assertion = (request.headers["authorization"] or "").partition(" ")
        if scheme != "AgentAssertion":
            return False
        return self.has_signed("agent-1:task-1", json.loads(base64.urlsafe_b64decode(assertion + "==")))
