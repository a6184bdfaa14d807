about: >-
  Runs git and gh against github.com, or as github@HOST against GitHub Enterprise. They read anywhere, and with
  --secret GH_TOKEN write to the workspace's own remotes, SSH ones too.
allow:
  - github.com
  - api.github.com
  - gist.github.com
  - uploads.github.com
  - codeload.github.com
  - lfs.github.com
  - raw.githubusercontent.com
  - gist.githubusercontent.com
  - media.githubusercontent.com
  - objects.githubusercontent.com
  - release-assets.githubusercontent.com
  - github-cloud.githubusercontent.com
  - github-cloud.s3.amazonaws.com  # Git LFS
  - GET,HEAD results-receiver.actions.githubusercontent.com  # gh run view --log
  - GET,HEAD pipelines*.actions.githubusercontent.com
  - GET,HEAD productionresultssa*.blob.core.windows.net  # gh run download
deny: [cafe.github.com]  # gh's telemetry
tokens:
  GH_TOKEN: &token
    from: {command: [gh, auth, token]}  # if the variable is not set
    hosts:
      - github.com
      - api.github.com
      - gist.github.com
      - uploads.github.com
      - codeload.github.com
      - lfs.github.com
      - raw.githubusercontent.com
      - gist.githubusercontent.com
  GITHUB_TOKEN: *token
caches: &caches ["{cache}/github"]
env: &env
  # gh stops at a login file that it cannot read, so it gets a folder without one.
  GH_CONFIG_DIR: "{cache}/github/config"
  GH_NO_UPDATE_NOTIFIER: "1"
append_env:
  # As with git -c: SSH remotes go over HTTPS, and the only credential helper gives the placeholder.
  GIT_CONFIG_PARAMETERS: >-
    'url.https://github.com/.insteadOf=git@github.com:'
    'url.https://github.com/.insteadOf=ssh://git@github.com/'
    'url.https://github.com/.insteadOf=ssh://git@github.com:22/'
    'url.https://github.com/.insteadOf=ssh://git@ssh.github.com:443/'
    'url.https://gist.github.com/.insteadOf=git@gist.github.com:'
    'credential.https://github.com.helper='
    'credential.https://github.com.helper=!f() { t=${GH_TOKEN:-$GITHUB_TOKEN}; [ "$1" = get ] && [ -n "$t" ] &&
    printf "username=x-access-token\npassword=%s\n" "$t"; true; }; f'
    'credential.https://gist.github.com.helper='
    'credential.https://gist.github.com.helper=!f() { t=${GH_TOKEN:-$GITHUB_TOKEN}; [ "$1" = get ] && [ -n "$t" ] &&
    printf "username=x-access-token\npassword=%s\n" "$t"; true; }; f'

# On every host above, a request that is not a read passes only if it is listed here.
code_host:
  names: [github.com, ssh.github.com]  # in remotes' URLs
  numbered:  # anyone can open an Azure account, and api.github.com/meta lists which are GitHub's
    productionresultssa*.blob.core.windows.net: [[0, 19], [30, 49], [100, 199]]
  git: github.com                   # /OWNER/NAME.git
  lfs: lfs.github.com               # /OWNER/NAME/objects/batch
  rest: [api.github.com/repos, uploads.github.com/repos]  # /OWNER/NAME/ROUTE
  by_number: api.github.com/repositories                  # /NUMBER/ROUTE, where a renamed repository redirects to
  graphql: api.github.com/graphql
  reads: [POST api.github.com/markdown, POST api.github.com/markdown/raw, POST gist.github.com/**/git-upload-pack]
  api: &api
    writes:
      - upstream: true  # allowed in a fork's upstream too
        rest:
          - POST /issues
          - PATCH /issues/*
          - POST /issues/*/comments
          - POST /issues/*/reactions
          - PATCH,DELETE /issues/comments/*
          - POST /issues/comments/*/reactions
          - POST /pulls
          - PATCH /pulls/*
          - POST /pulls/*/comments
          - POST /pulls/*/comments/*/replies
          - PATCH,DELETE /pulls/comments/*
          - POST /pulls/comments/*/reactions
          - POST /pulls/*/reviews
          - PUT,DELETE /pulls/*/reviews/*
          - POST /pulls/*/reviews/*/events
          - POST,DELETE /pulls/*/requested_reviewers
          - POST,PUT,DELETE /issues/*/labels/**
          - POST,DELETE /issues/*/assignees
          - POST /commits/*/comments
        mutations: [createIssue, updateIssue, closeIssue, reopenIssue, addComment, updateIssueComment,
                    deleteIssueComment, createPullRequest, updatePullRequest, closePullRequest, reopenPullRequest,
                    markPullRequestReadyForReview, convertPullRequestToDraft, requestReviews, requestReviewsByLogin,
                    addPullRequestReview, submitPullRequestReview, addPullRequestReviewComment,
                    addPullRequestReviewThread, addPullRequestReviewThreadReply, resolveReviewThread,
                    unresolveReviewThread, addLabelsToLabelable, removeLabelsFromLabelable, addAssigneesToAssignable,
                    removeAssigneesFromAssignable, replaceActorsForAssignable, addReaction, removeReaction]
      - rest:
          - POST,PATCH,DELETE /labels/**
          - POST,PATCH,DELETE /milestones/**
          - PUT,DELETE /issues/*/lock
          - POST /git/blobs
          - POST /git/trees
          - POST /git/commits
          - POST /git/tags
          - POST /statuses/*
          - POST,PATCH /check-runs/**
          - POST /releases/generate-notes
          - POST /releases/*/assets
          - PATCH,DELETE /releases/assets/*
          - POST /actions/runs/*/rerun
          - POST /actions/runs/*/rerun-failed-jobs
          - POST /actions/runs/*/cancel
          - POST /actions/jobs/*/rerun
          - POST /actions/workflows/*/dispatches
        mutations: [lockLockable, unlockLockable, pinIssue, unpinIssue, minimizeComment, disablePullRequestAutoMerge,
                    updateIssueIssueType, addSubIssue, removeSubIssue, addBlockedBy, removeBlockedBy]
      # Where branches are limited, `moves` says which ref a write moves, by a field of its JSON or the ** of its path.
      - {moves: "refs/heads/{branch}", rest: ["PUT,DELETE /contents/**", POST /merge-upstream]}
      - {moves: "refs/heads/{base}", rest: POST /merges, mutations: mergeBranch}
      - {moves: "refs/heads/{name}", mutations: createLinkedBranch}
      - {moves: "refs/tags/{tag_name}", rest: [POST /releases, "PATCH,DELETE /releases/*"]}
      - {moves: "{ref}", rest: POST /git/refs}
      - {moves: "{name}", mutations: createRef}
      - {moves: "refs/{**}", rest: "PATCH,DELETE /git/refs/**"}
      - moves: unknown  # a pull request's base can change until it is merged
        rest: [PUT /pulls/*/merge, PUT /pulls/*/update-branch]
        mutations: [mergePullRequest, enablePullRequestAutoMerge, enqueuePullRequest, updatePullRequestBranch,
                    revertPullRequest, createCommitOnBranch, updateRef, deleteRef]
    # What the mutations aim at. Each that a mutation has must lie in an allowed repository.
    id_fields: [id, repositoryId, issueId, parentIssueId, pullRequestId, subjectId, labelableId, assignableId,
                lockableId, pullRequestReviewId, pullRequestReviewThreadId, threadId, inReplyTo, refId, subIssueId,
                blockingIssueId]
    name_fields: [repositoryNameWithOwner, subIssueUrl]  # a URL is no name, so it is refused
    node_query: >-
      query($id: ID!) { node(id: $id) { ... on Repository { nameWithOwner }
      ... on RepositoryNode { repository { nameWithOwner } } ... on Ref { repository { nameWithOwner } }
      ... on PullRequestReviewThread { repository { nameWithOwner } } } }
    name_at: [/data/node/nameWithOwner, /data/node/repository/nameWithOwner, /full_name]

# github@HOST, in place of all the above. {host} may have a port, and {name} has none.
self_hosted:
  allow: &own_hosts ["{host}", "api.{host}", "uploads.{host}", "codeload.{host}", "raw.{host}", "media.{host}"]
  tokens:
    GH_ENTERPRISE_TOKEN: &own_token {from: {command: [gh, auth, token, --hostname, "{host}"]}, hosts: *own_hosts}
    GITHUB_ENTERPRISE_TOKEN: *own_token
  caches: *caches
  env: *env
  append_env:
    GIT_CONFIG_PARAMETERS: >-
      'url.https://{host}/.insteadOf=git@{name}:'
      'url.https://{host}/.insteadOf=ssh://git@{name}/'
      'credential.https://{host}.helper='
      'credential.https://{host}.helper=!f() { t=${GH_ENTERPRISE_TOKEN:-$GITHUB_ENTERPRISE_TOKEN};
      [ "$1" = get ] && [ -n "$t" ] && printf "username=x-access-token\npassword=%s\n" "$t"; true; }; f'
  code_host:
    names: "{name}"
    git: "{host}"
    rest: ["{host}/api/v3/repos", "{host}/api/uploads/repos", "api.{host}/repos", "uploads.{host}/repos"]
    by_number: ["{host}/api/v3/repositories", "api.{host}/repositories"]
    graphql: ["{host}/api/graphql", "api.{host}/graphql"]
    reads: "POST {host}/api/v3/markdown"
    api: *api
