"""The workers of a gateway: each has a grant of its own, and keeps it live with an open tunnel."""

import base64
import http.client
import json
import ssl

from stage import FILES, Failure


def _login(grant: str) -> dict[str, str]:
    return {"Proxy-Authorization": "Basic " + base64.b64encode(f"grant:{grant}".encode()).decode()}


def placeholder(port: int, grant: str) -> str:
    """What `postern env` would put in $API_KEY."""
    gateway = http.client.HTTPConnection("127.0.0.1", port)
    gateway.request("GET", "/postern/v1/profile/127.0.0.1", headers=_login(grant))
    reply = gateway.getresponse()
    if reply.status != 200:
        raise Failure(f"the gateway answered {reply.status} to a grant")
    return dict(variable.split("=", 1) for variable in json.load(reply)["variables"])["API_KEY"]


def hold_tunnel(port: int, grant: str, tls: ssl.SSLContext) -> http.client.HTTPSConnection:
    tunnel = http.client.HTTPSConnection("127.0.0.1", port, context=tls)
    tunnel.set_tunnel(FILES, 443, _login(grant))
    tunnel.connect()
    return tunnel
