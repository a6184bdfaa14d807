# The most that any grant can open.
allow: [github.com, api.github.com]
secrets:
  GH_TOKEN:
    from: {file: /etc/postern/secrets/GH_TOKEN}
    hosts: [github.com, api.github.com]
    refresh: 1m  # follows the Secret without a restart
revoked: []
