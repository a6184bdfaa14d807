about: Installs from the registries in your own npm settings, but does not publish.
# The default registry and those of scopes. npm@HOST has that one in their place.
registries:
  - ask: [npm, config, list, --json, --no-update-notifier, --logs-max=0]
    required: true
    unset: [npm_, NODE_, PREFIX, DESTDIR]
    patterns: ['"registry": "([^"]+)"', '"@[^"]*:registry": "([^"]+)"']
    files_pattern: '"(?:user|global)config": "([^"]+)"'
  - ask: [yarn, config, get, registry]  # Yarn has a default of its own
    unset: [npm_, NODE_, YARN_, COREPACK_, PREFIX, DESTDIR]
    env: {COREPACK_ENABLE_NETWORK: "0"}
    files: [~/.yarnrc, ~/.npmrc]
    patterns: ['(?m)^(http.+)']
  - files: [~/.npmrc, ~/.yarnrc, ~/.yarnrc.yml, ~/.config/pnpm/rc, ~/.config/pnpm/config.yaml, ~/.bunfig.toml]
    patterns: &settings ['(?m)^\s*"?(?:@[^\s:]+:)?(?:registry|npmRegistryServer)"?[ \t:=](.+)']
allow:
  - GET,HEAD nodejs.org/download/release/**  # the headers that node-gyp builds against
  - GET,HEAD nodejs.org/dist/**
# These open nothing, since a command can write them. A block's fix and learning propose npm@HOST from them.
registry_hints:
  - files: [.npmrc, .yarnrc, .yarnrc.yml, pnpm-workspace.yaml, bunfig.toml, $NPM_CONFIG_USERCONFIG, $npm_config_userconfig]
    variables: [npm_config_registry, pnpm_config_registry, YARN_REGISTRY, YARN_NPM_REGISTRY_SERVER, BUN_CONFIG_REGISTRY]
    patterns: *settings
lock_files:
  - files: [package-lock.json, npm-shrinkwrap.json, yarn.lock, pnpm-lock.yaml, bun.lock]
    patterns: ['(https?://[^\s"]+?)/(?:@[^/\s"]+/)?[^/\s"]+/-/[^\s"]+\.tgz']
each_registry:
  allow:
    - "GET,HEAD {host}"
    - "POST {url}/-/npm/v1/security/**"  # npm audit, which is part of an install
  tokens:
    NPM_TOKEN: {hosts: ["{host}"]}
    NODE_AUTH_TOKEN: {hosts: ["{host}"]}
    "NPMRC_{HOST}":  # the token that ~/.npmrc has for this registry, for installs alone
      hosts: ["GET,HEAD {host}/**", "POST {url}/-/npm/v1/security/**"]
      key_in: ~/.npmrc
      pattern: '^[ \t]*//\Q{authority}\E(?:/\S*)?:_auth(?:Token)?[ \t]*=[ \t]*["'']?([^$"''\s][^"''\s]*)'
