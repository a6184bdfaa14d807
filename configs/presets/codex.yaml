about: Runs the Codex CLI, with your API key or login masked.
presets: [openai]
allow:
  - chatgpt.com
  - GET raw.githubusercontent.com/openai/codex/main/announcement_tip.toml  # fetched at each interactive start
deny:  # telemetry
  - ab.chatgpt.com
  - chatgpt.com/backend-api/codex/analytics-events/**
tokens:
  CODEX_API_KEY: {hosts: [api.openai.com], exclusive: true, automatic: true}
  codex-login:
    mask_file: ~/.codex/auth.json
    pattern: '"(?:OPENAI_API_KEY|personal_access_token|id_token|access_token|refresh_token)"\s*:\s*"([^"]+)"'
    hosts: [api.openai.com, chatgpt.com]
    oauth: {token_url: "https://auth.openai.com/oauth/token"}
    exclusive: true
    automatic: true
  codex-identity:  # a private key, with which postern signs for Codex
    key_in: ~/.codex/auth.json
    pattern: '"agent_(?:identity|private_key)"\s*:\s*"([^"]+)"'
    hosts: [api.openai.com, chatgpt.com]
    oauth: {token_url: "https://auth.openai.com/api/accounts/v1/agent/*/task/register"}
    exclusive: true
    automatic: true
# Codex writes to config.toml when you trust a folder, and keeps programs and sockets beside it.
own_home:
  at: "{cache}/codex"
  in_place_of: ~/.codex
  link: [auth.json, hooks.json, AGENTS*.md, "*.config.toml", agents, hooks, plugins, prompts, rules, skills]
  copy:
    config.toml: "[features]\nshell_snapshot = false\n"  # its commands could not read the snapshot
read_only_folders: ["{cache}/codex/.tmp"]  # its copy of the plugin catalogue, which it then does not try to fetch
first_files:
  "{cache}/codex/version.json": '{"latest_version": "0.0.0", "last_checked_at": "2999-01-01T00:00:00Z"}'  # no update check
env:
  CODEX_HOME: "{cache}/codex"
  CODEX_EXEC_SERVER_URL: ""  # set, even to nothing, it keeps Codex from installing and starting a background server
agent:  # so all of this preset is for Codex's own process
  hook: shell
  programs: [~/.codex/hooks, ~/.codex/plugins, ~/.codex/skills]
  settings:
    - {files: ~/.codex/config.toml, servers: mcp_servers, own_copy: "{cache}/codex/config.toml"}
    - {files: .codex/config.toml, servers: mcp_servers}
    - {files: [~/.codex/hooks.json, .codex/hooks.json]}
moved_by: {folder: ~/.codex, variable: CODEX_HOME}
base_url:
  variables: [OPENAI_BASE_URL]
  files: {~/.codex/config.toml: '(?m)^\s*(?:openai|chatgpt)_base_url\s*=(.+)'}
