about: Installs from the registries in your own npm settings, but does not publish.
# postern asks npm for them: the default one, and those of scopes. A project's .npmrc and variables open nothing.
each_npm_registry:
  allow:
    - "GET,HEAD {host}"
    - "POST {url}/-/npm/v1/security/**"  # npm audit, which is part of an install
  tokens:
    NPM_TOKEN: {hosts: ["{host}"]}
    NODE_AUTH_TOKEN: {hosts: ["{host}"]}
caches: ["{cache}/npm"]
env:
  npm_config_cache: "{cache}/npm"
  npm_config_update_notifier: "false"
