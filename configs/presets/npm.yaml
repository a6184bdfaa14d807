about: Installs from the registries in your own npm settings, but does not publish.
# The default registry and those of scopes. A project's settings and variables open nothing.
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
    patterns: ['(?m)^\s*"?(?:@[^\s:]+:)?(?:registry|npmRegistryServer)"?[ \t:=](.+)']
allow:
  - GET,HEAD nodejs.org/download/release/**  # the headers that node-gyp builds against
  - GET,HEAD nodejs.org/dist/**
each_registry:
  allow:
    - "GET,HEAD {host}"
    - "POST {url}/-/npm/v1/security/**"  # npm audit, which is part of an install
  tokens:
    NPM_TOKEN: {hosts: ["{host}"]}
    NODE_AUTH_TOKEN: {hosts: ["{host}"]}
