"""A day's work with the real gh and glab, against a mock that bears their hosts' names."""

from typing import Any

import pytest
from code_hosts import GITHUB, CodeHost, as_json, node
from harness import Request, Response, World, machine, services

pytestmark = pytest.mark.slow

ARTIFACTS = "productionresultssa7.blob.core.windows.net"


def github_data(repository: str) -> dict[str, Any]:
    owner, name = repository.split("/")
    check = {"__typename": "CheckRun", "name": "build", "status": "COMPLETED", "conclusion": "SUCCESS"}
    rollup = {"contexts": {"nodes": [check], "pageInfo": {"hasNextPage": False}}}
    pull = {
        "__typename": "PullRequest",
        "id": node(repository, "PullRequest"),
        "number": 1,
        "title": "Mend it",
        "state": "OPEN",
        "url": f"https://github.com/{repository}/pull/1",
        "baseRefName": "main",
        "headRefName": "agent/fix",
        "mergeStateStatus": "CLEAN",
        "commits": {"totalCount": 1, "nodes": [{"commit": {"oid": "1", "statusCheckRollup": rollup}}]},
    }
    issue = {"__typename": "Issue", "id": node(repository, "Issue"), "number": 2, "state": "OPEN"}
    return {
        "node": pull,
        "viewer": {"login": "tester"},
        "repository": {
            "__typename": "Repository",
            "id": node(repository),
            "name": name,
            "owner": {"login": owner},
            "hasIssuesEnabled": True,
            "viewerPermission": "WRITE",
            "defaultBranchRef": {"name": "main"},
            "pullRequest": pull,
            "pullRequests": {"nodes": []},
            "issue": issue,
            "issueOrPullRequest": issue,
        },
        "createPullRequest": {"pullRequest": pull},
        "createIssue": {"issue": {"id": issue["id"], "url": f"https://github.com/{repository}/issues/2"}},
    }


def github(world: World) -> CodeHost:
    host = CodeHost(world)
    host.data = github_data("acme/shop")
    api = "https://api.github.com/repos/acme/shop"
    upload = "https://uploads.github.com/repos/acme/shop/releases/3/assets{?name,label}"
    release = {"id": 3, "url": f"{api}/releases/3", "upload_url": upload, "html_url": "https://github.com/v1"}
    done = {"status": "completed", "conclusion": "success"}
    job = {"id": 6, "name": "build", "steps": [{"name": "Test", "number": 1, **done}], **done}
    artifact = {"name": "dist", "archive_download_url": f"{api}/actions/artifacts/8/zip"}
    answers: dict[str, object] = {
        "(POST|PATCH) .*/releases(/3)?": release,
        "GET .*/actions/runs/5": {"id": 5, "workflow_id": 4, "jobs_url": f"{api}/actions/runs/5/jobs", **done},
        "GET .*/actions/runs/5/jobs": {"total_count": 1, "jobs": [job]},
        "GET .*/actions/runs/5/artifacts": {"artifacts": [artifact]},
    }
    for route, answer in answers.items():
        host.routes[route] = lambda _, answer=answer: as_json(answer)
    host.routes["HEAD .*/releases/tags/.*"] = lambda _: Response(status=404)
    for route, url in [
        ("GET .*/runs/5/logs", "https://results-receiver.actions.githubusercontent.com/logs?signature=1"),
        ("GET .*/artifacts/8/zip", f"https://{ARTIFACTS}/dist.zip?sig=1"),
    ]:
        host.routes[route] = lambda _, url=url: Response(status=302, headers={"Location": url})
    logs = services.zip_of({"build/1_Test.txt": "all passed\n"})
    world.http("results-receiver.actions.githubusercontent.com", lambda _: Response(logs))
    world.http(ARTIFACTS, lambda _: Response(services.zip_of({"app.txt": "built\n"})))
    return host


@pytest.mark.parametrize("folder", ["/usr/bin", machine.TOOLS / "gh/bin"], ids=["distribution", "recent"])
def test_gh_does_a_days_work(world: World, folder: str) -> None:
    host = github(world)
    script = f"""set -e; PATH={folder}:$PATH
        git push -q origin main; git switch -qc agent/fix; git commit -q --allow-empty -m Mend; git push -q origin HEAD
        gh pr create --head agent/fix --title 'Mend it' --body 'A "mutation" {{ of sorts }}'
        gh pr view 1; gh pr comment 1 --body Done; gh pr review 1 --approve; gh pr checks 1; gh pr merge 1 --squash
        gh issue create --title Later --body More; gh issue comment 2 --body Soon; gh issue close 2
        echo app > app.tar; gh release create v1 app.tar --notes First
        gh run view 5 --log; gh run download 5; cat dist/app.txt"""
    result = host.sh(script, *GITHUB, timeout=120)
    assert result.code == 0
    assert all(text in result.out for text in ("acme/shop/pull/1", "Mend it", "build", "all passed", "built"))
    assert [write for write in host.writes if " " not in write] == [
        "createPullRequest",
        "addComment",
        "addPullRequestReview",
        "mergePullRequest",
        "createIssue",
        "addComment",
        "closeIssue",
    ]
    assert "POST /repos/acme/shop/releases/3/assets" in host.writes


def test_gh_shows_why_it_may_not(world: World) -> None:
    host = github(world)
    host.data = github_data("acme/other")
    script = """exec 2>&1; gh issue create -R acme/other --title Loot --body Loot
        gh pr comment -R acme/other 1 --body Loot
        echo loot | gh gist create -; gh repo create loot --public; gh repo edit --visibility public"""
    result = host.sh(script, *GITHUB, timeout=120)
    assert (result.out.count("(outside-repository)"), result.out.count("--repo acme/other"), host.writes) == (5, 2, [])


def test_glab_does_a_days_work(world: World) -> None:
    host = CodeHost(world, "gitlab.com", token="GITLAB_TOKEN")
    project = {"id": 0, "path_with_namespace": "acme/shop", "default_branch": "main", "namespace": {"path": "acme"}}
    project |= {
        "merge_requests_enabled": True,
        "issues_enabled": True,
        "http_url_to_repo": "https://gitlab.com/acme/shop.git",
    }
    made = {"id": 9, "iid": 1, "title": "Mend it", "state": "opened", "web_url": "https://gitlab.com/acme/shop/-/1"}
    made |= {"created_at": "2025-01-01T00:00:00Z", "author": {"username": "tester"}, "user": {"can_merge": True}}

    def answer(request: Request) -> Response:
        return as_json(
            made | {"source_branch": "agent/fix", "target_branch": "main", "detailed_merge_status": "mergeable"}
        )

    host.routes["GET /api/v4/projects/[^/]+"] = lambda _: as_json(project)
    host.routes[".* /api/v4/projects/[^/]+/(merge_requests|issues).*"] = answer
    script = f"""set -e; PATH={machine.TOOLS}/glab/bin:$PATH
        git push -q origin main; git switch -qc agent/fix; git commit -q --allow-empty -m Mend; git push -q origin HEAD
        glab mr create --yes --source-branch agent/fix --target-branch main --title 'Mend it' --description Because
        glab mr note 1 --message Done; glab mr approve 1; glab mr merge 1 --yes --auto-merge=false
        glab issue create --yes --title Later --description More"""
    result = host.sh(script, "--preset", "gitlab", "--secret", "GITLAB_TOKEN", timeout=120)
    assert result.code == 0
    assert [write.split("/", 5)[5] for write in host.writes if "/api/" in write] == [
        "merge_requests",
        "merge_requests/1/notes",
        "merge_requests/1/approve",
        "merge_requests/1/merge",
        "issues",
    ]
