about: Runs git and gh against github.com. With --secret GH_TOKEN they can push, to SSH remotes too.
allow:
  - github.com
  - api.github.com
  - uploads.github.com
  - codeload.github.com
  - lfs.github.com
  - raw.githubusercontent.com
  - gist.githubusercontent.com
  - objects.githubusercontent.com
  - release-assets.githubusercontent.com
  - github-cloud.githubusercontent.com
  - github-cloud.s3.amazonaws.com  # Git LFS
  - GET,HEAD results-receiver.actions.githubusercontent.com  # gh run view --log
deny: [cafe.github.com]  # gh's telemetry
tokens:
  GH_TOKEN:
    from: {command: [gh, auth, token]}  # if the variable is not set
    hosts: &hosts [github.com, api.github.com, uploads.github.com, codeload.github.com, raw.githubusercontent.com]
  GITHUB_TOKEN:
    from: {command: [gh, auth, token]}
    hosts: *hosts
caches: ["{cache}/github"]
env:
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
    'credential.https://github.com.helper='
    'credential.https://github.com.helper=!f() { t=${GH_TOKEN:-$GITHUB_TOKEN}; [ "$1" = get ] && [ -n "$t" ] &&
    printf "username=x-access-token\npassword=%s\n" "$t"; true; }; f'
