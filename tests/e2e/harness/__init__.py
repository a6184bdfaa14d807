"""A machine and a small internet, both private, in which to run postern. See ../README.md."""

from .authority import Authority
from .messages import Request, Response
from .network import OWN_ADDRESS, SILENT_ADDRESS
from .processes import Result, Terminal, eventually, live_processes
from .world import SECRET, World

__all__ = [
    "OWN_ADDRESS",
    "SECRET",
    "SILENT_ADDRESS",
    "Authority",
    "Request",
    "Response",
    "Result",
    "Terminal",
    "World",
    "eventually",
    "live_processes",
]
