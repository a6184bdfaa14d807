"""A code host that says yes to everything that reaches it: git, LFS, REST and GraphQL, as GitHub or GitLab."""

import hashlib
import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from clients import GIT_USER
from harness import SECRET, Request, Response, Result, World, services

GITHUB = ("--preset", "github", "--secret", "GH_TOKEN")
GITHUB_HOSTS = ("github.com", "api.github.com", "uploads.github.com", "lfs.github.com", "gist.github.com")
STORAGE = "github-cloud.s3.amazonaws.com"
OTHER_TOKEN = "ghp_" + "5Rk2Wq8Zt4Ln7Xc1Vb9Md3Hs6Jf0PaYeUgTi"
REPOSITORIES = ("acme/shop", "acme/other", "up/shop")

# api METHOD URL [BODY [CURL_OPTION...]] prints the status, and leaves the reply in the file `reply`.
API = """api() { m=$1 u=$2 b=$3; shift 2; [ $# = 0 ] || shift; t=${AS:-$GH_TOKEN}
    curl -sS --path-as-is -o reply -w '%{http_code} ' -X "$m" -H "Authorization:${t:+ Bearer $t}" \\
        ${b:+--data-binary "$b"} "$@" "https://$u"; }
"""


def as_json(value: object, status: int = 200) -> Response:
    return Response(json.dumps(value), status, {"Content-Type": "application/json"})


def node(repository: str, kind: str = "Repository") -> str:
    return f"{kind}_{REPOSITORIES.index(repository)}"


def mutation(name: str, /, **fields: object) -> str:
    query = f"mutation($input: Input!) {{ {name}(input: $input) {{ clientMutationId }} }}"
    return json.dumps({"query": query, "variables": {"input": fields}})


def select(tokens: Iterator[str], data: Any) -> Any:
    """What a GraphQL selection, read from after its "{", takes of `data`. Arguments have been left out."""
    result: dict[str, Any] = {}
    key = name = ""
    for token in tokens:
        if token == "}":
            break
        if token == ":":
            name = next(tokens)
            result[key] = data.get(name)
        elif token == "...":
            _, kind, _ = next(tokens), next(tokens), next(tokens)
            fields = select(tokens, data)
            if kind in (data.get("__typename"), *data.get("interfaces", ())):
                result |= fields
        elif token == "{":
            value = data.get(name)
            if isinstance(value, list):
                inner = list(inside_braces(tokens))
                result[key] = [select(iter(inner), item) for item in value]
            else:
                fields = select(tokens, value or {})
                result[key] = None if value is None else fields
        else:
            key = name = token
            result[key] = data.get(name)
    return result


def inside_braces(tokens: Iterator[str]) -> Iterator[str]:
    depth = 1
    while depth:
        token = next(tokens)
        depth += {"{": 1, "}": -1}.get(token, 0)
        yield token


def run_graphql(document: str, data: dict[str, Any]) -> Any:
    document = re.sub(r"\([^()]*\)", "", document)
    for match in re.finditer(r"fragment (\w+) on (\w+)\s*{", document):
        rest = iter(re.findall(r"\.\.\.|\w+|[{}:]", document[match.end() :]))
        spread = f"... on {match[2]} {{ {' '.join(inside_braces(rest))}"
        document = re.sub(rf"\.\.\.\s*{match[1]}\b", spread, document)
    start = re.search(r"(^\s*|\b(query|mutation)\b[\w\s]*){", document)
    assert start
    return select(iter(re.findall(r"\.\.\.|\w+|[{}:]", document[start.end() :])), data)


class CodeHost:
    """The workspace is a clone of acme/shop, by an SSH remote. `writes` has each request that changed something."""

    def __init__(
        self, world: World, *names: str, token: str = "GH_TOKEN", protocols: tuple[str, ...] = ("h2", "http/1.1")
    ) -> None:
        self.world, self.names = world, names or (*GITHUB_HOSTS, STORAGE)
        self.requests: list[Request] = []
        self.writes: list[str] = []
        self.files: dict[str, bytes] = {}  # LFS objects
        self.data: dict[str, Any] = {}  # the root of GraphQL
        self.routes: dict[str, Callable[[Request], Response]] = {}  # by "METHOD PATH", a regular expression
        for name in self.names:
            world.http(name, self.serve, protocols=list(protocols))
        world.env[token] = SECRET
        made = world.outside(f"""set -e; {GIT_USER}; git init -qb main; git commit -q --allow-empty -m First
            git remote add origin git@{self.names[0]}:acme/shop.git
            for name in {" ".join(REPOSITORIES)}; do git init -qb main --bare ~/hosted/$name.git; done""")
        assert made.code == 0

    def sh(self, script: str, *options: str, **how: Any) -> Result:
        result = self.world.sh(API + script, *options, **how)
        assert SECRET not in result.out + result.err
        return result

    def refs(self, repository: str) -> list[str]:
        return self.world.outside(
            f"git -C ~/hosted/{repository}.git for-each-ref --format='%(refname:short)'"
        ).out.split()

    def serve(self, request: Request) -> Response | None:
        self.requests.append(request)
        if request.path.endswith("/graphql"):
            return self.graphql(request)
        if request.method != "GET" and not request.path.endswith(("/git-upload-pack", "/objects/batch", "/verify")):
            self.writes.append(f"{request.method} {request.path}")
        for route, handler in self.routes.items():
            if re.fullmatch(route, f"{request.method} {request.path}"):
                return handler(request)
        if request.headers["Host"] == STORAGE or "/gitlab-lfs/" in request.path:
            return self.storage(request)
        if request.path.endswith("/objects/batch"):
            return self.batch(request)
        if git := re.fullmatch(r"/(.+?)(\.git)?/(info/refs|git-\w+-pack)", request.path):
            handler = services.git(self.world, self.world.path(f"~/hosted/{git[1]}.git"))
            return (services.guarded(handler, SECRET) if "receive-pack" in request.target else handler)(request)
        if number := re.fullmatch(r"/(repositories|api/v4/projects)/([012])", request.path):
            name = REPOSITORIES[int(number[2])]
            return as_json({"full_name": name, "path_with_namespace": name})
        return Response("{}", headers={"Content-Type": "application/json", "Set-Cookie": "logged_in=no"})

    def graphql(self, request: Request) -> Response:
        body = json.loads(request.body)
        if "mutation" in body["query"]:
            self.writes += re.findall(r"(\w+)\(input", body["query"])
        data = dict(self.data)
        kind, _, number = str((body.get("variables") or {}).get("id")).partition("_")
        if number.isdigit() and SECRET in str(request):
            name = {"nameWithOwner": REPOSITORIES[int(number)]}
            inside = {"repository": name, "interfaces": ["RepositoryNode"]}
            data["node"] = data.get("node", {}) | {"__typename": kind} | (name if kind == "Repository" else inside)
        return as_json({"data": run_graphql(body["query"], data)})

    def batch(self, request: Request) -> Response:
        body = json.loads(request.body)
        repository = request.path.partition(".git/")[0]
        for item in body["objects"]:
            signed = {"Authorization": "AWS4-HMAC-SHA256 Credential=HOSTS/1/us/s3/aws4_request,Signature=5"}
            place = STORAGE if STORAGE in self.names else f"{self.names[0]}{repository}.git/gitlab-lfs"
            url = f"https://{place}/objects/{item['oid']}?X-Amz-Credential=HOSTS%2F1"
            item["actions"] = {body["operation"]: {"href": url, "header": signed}}
            if body["operation"] == "upload" and STORAGE in self.names:
                verify = f"https://lfs.github.com{repository}/objects/{item['oid']}/verify"
                item["actions"]["verify"] = {"href": verify, "header": {"Authorization": "RemoteAuth 12345"}}
        return Response(
            json.dumps({"objects": body["objects"]}), headers={"Content-Type": "application/vnd.git-lfs+json"}
        )

    def storage(self, request: Request) -> Response:
        assert request.target.endswith("?X-Amz-Credential=HOSTS%2F1"), "the signed URL was changed"
        if request.method == "PUT":
            self.files[hashlib.sha256(request.body).hexdigest()] = request.body
            return Response()
        return Response(self.files[request.path.rpartition("/")[2]])
