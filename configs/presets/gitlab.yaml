about: >-
  Runs git and glab against gitlab.com, or as gitlab@HOST against your own GitLab. They read anywhere, and with
  --secret GITLAB_TOKEN write to the workspace's own remotes, SSH ones too.
allow:
  - gitlab.com
  - GET,HEAD *.gitlab-static.net  # artifacts and LFS files
tokens:
  GITLAB_TOKEN:
    from: {command: [glab, config, get, token, --host, gitlab.com]}  # if the variable is not set
    hosts: gitlab.com
caches: &caches ["{cache}/gitlab"]
env: &env
  # glab gets a folder without its login file.
  GLAB_CONFIG_DIR: "{cache}/gitlab/config"
  GLAB_CHECK_UPDATE: "false"
  GLAB_SEND_TELEMETRY: "false"
append_env:
  # As with git -c: SSH remotes go over HTTPS, and the only credential helper gives the placeholder.
  GIT_CONFIG_PARAMETERS: >-
    'url.https://gitlab.com/.insteadOf=git@gitlab.com:'
    'url.https://gitlab.com/.insteadOf=ssh://git@gitlab.com/'
    'url.https://gitlab.com/.insteadOf=ssh://git@gitlab.com:22/'
    'url.https://gitlab.com/.insteadOf=ssh://git@altssh.gitlab.com:443/'
    'credential.https://gitlab.com.helper='
    'credential.https://gitlab.com.helper=!f() { [ "$1" = get ] && [ -n "$GITLAB_TOKEN" ] &&
    printf "username=oauth2\npassword=%s\n" "$GITLAB_TOKEN"; true; }; f'

# The github preset explains these keys.
code_host:
  names: [gitlab.com, altssh.gitlab.com]
  git: gitlab.com
  rest: gitlab.com/api/v4/projects
  by_number: gitlab.com/api/v4/projects
  graphql: gitlab.com/api/graphql
  reads: POST gitlab.com/api/v4/markdown
  api: &api
    nested: true  # GROUP/SUBGROUP/NAME, which the API takes as one escaped segment
    writes:
      - upstream: true
        rest:
          - POST /issues
          - PUT /issues/*
          - POST,PUT,DELETE /issues/*/notes/**
          - POST,PUT,DELETE /issues/*/discussions/**
          - POST /merge_requests
          - PUT /merge_requests/*
          - POST,PUT,DELETE /merge_requests/*/notes/**
          - POST,PUT,DELETE /merge_requests/*/discussions/**
          - POST /repository/commits/*/comments
        mutations: [createIssue, updateIssue, mergeRequestCreate, mergeRequestUpdate, mergeRequestSetDraft,
                    mergeRequestSetLabels, mergeRequestSetAssignees, mergeRequestSetReviewers]
      - rest:
          - POST /merge_requests/*/approve
          - POST /merge_requests/*/unapprove
          - POST /merge_requests/*/cancel_merge_when_pipeline_succeeds
          - POST /labels
          - PUT,DELETE /labels/*
          - POST /milestones
          - PUT,DELETE /milestones/*
          - POST /uploads
          - POST /statuses/*
          - PUT,DELETE /releases/*
          - POST /releases/*/assets/links
          - POST /ci/lint
          - POST /pipeline
          - POST /pipelines/*/retry
          - POST /pipelines/*/cancel
          - POST /jobs/*/retry
          - POST /jobs/*/cancel
      - moves: refs/heads/{branch}
        rest: ["POST,PUT,DELETE /repository/files/**", POST /repository/commits, POST /repository/branches,
               POST /repository/commits/*/cherry_pick, POST /repository/commits/*/revert]
        mutations: commitCreate
      - {moves: "refs/heads/{name}", mutations: createBranch}
      - {moves: "refs/heads/{**}", rest: DELETE /repository/branches/**}
      - {moves: "refs/tags/{tag_name}", rest: [POST /repository/tags, POST /releases]}
      - {moves: "refs/tags/{**}", rest: DELETE /repository/tags/**}
      - moves: unknown
        rest: [PUT /merge_requests/*/merge, PUT /merge_requests/*/rebase]
        mutations: mergeRequestAccept
    # Quick actions that write to another project, send mail, or move a ref.
    text_commands: [/move, /clone, /promote, /promote_to, /merge, /ship, /rebase, /tag, /create_merge_request,
                    /add_email, /invite_email, /convert_to_ticket]
    name_fields: projectPath
    name_at: /path_with_namespace

# gitlab@HOST, in place of all the above. {host} may have a port, and {name} has none.
self_hosted:
  allow: "{host}"
  tokens:
    GITLAB_TOKEN: {from: {command: [glab, config, get, token, --host, "{host}"]}, hosts: "{host}"}
  caches: *caches
  env: *env
  append_env:
    GIT_CONFIG_PARAMETERS: >-
      'url.https://{host}/.insteadOf=git@{name}:'
      'url.https://{host}/.insteadOf=ssh://git@{name}/'
      'credential.https://{host}.helper='
      'credential.https://{host}.helper=!f() { [ "$1" = get ] && [ -n "$GITLAB_TOKEN" ] &&
      printf "username=oauth2\npassword=%s\n" "$GITLAB_TOKEN"; true; }; f'
  code_host:
    names: "{name}"
    git: "{host}"
    rest: "{host}/api/v4/projects"
    by_number: "{host}/api/v4/projects"
    graphql: "{host}/api/graphql"
    reads: "POST {host}/api/v4/markdown"
    api: *api
