#!/usr/bin/env python3
"""An example reviewer: it approves the hosts on a list, and never a write or an unconfined run.

Install it where the command cannot write, and list hosts in reviewer-hosts.txt beside your own policy
(~/.config/postern): one a line, such as docs.python.org or *.example.com:8443, with # for comments.

    postern run --reviewer ~/.local/bin/by_list.py -- COMMAND

The question comes as one JSON object on stdin. Exit 0 approves. What is printed goes to the audit log as the reason.
"""

import json
import os
import sys
from pathlib import Path


def listed_hosts() -> list[str]:
    config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    lines = (config / "postern/reviewer-hosts.txt").read_text(encoding="utf-8-sig").splitlines()
    return [entry for line in lines if (entry := line.partition("#")[0].strip().lower())]


def covers(entry: str, wanted: str) -> bool:
    # A request is a rule, so its end may be a path and no host: "evil.test/x.example.com".
    return wanted == entry or (entry.startswith("*.") and "/" not in wanted and wanted.endswith(entry[1:]))


def objection(question: dict) -> str | None:
    if question["unconfined"] or question["write"]:
        return "only hosts are approved here"
    try:
        entries = listed_hosts()
    except OSError as error:
        return f"cannot read the list: {error}"
    unlisted = [host for host in question["hosts"] if not any(covers(entry, host) for entry in entries)]
    return f"not on the reviewer's list: {', '.join(unlisted)}" if unlisted else None


if __name__ == "__main__":
    sys.exit(objection(json.load(sys.stdin)))
