about: Runs the Codex CLI, with your API key or login masked.
presets: [openai]
allow: [chatgpt.com]
deny:  # telemetry
  - ab.chatgpt.com
  - chatgpt.com/backend-api/codex/analytics-events/**
tokens:
  CODEX_API_KEY: {hosts: [api.openai.com], exclusive: true, automatic: true}
  codex-login:
    mask_file: ~/.codex/auth.json
    pattern: '"(?:OPENAI_API_KEY|id_token|access_token|refresh_token)"\s*:\s*"([^"]+)"'
    hosts: [api.openai.com, chatgpt.com]
    exclusive: true
    automatic: true
state: ~/.codex
read_only_folders:
  - ~/.codex/plugins
  - ~/.codex/skills
  - ~/.codex/.tmp  # its copy of the plugin catalogue, which it then does not try to fetch
files:
  protect:
    - ~/.codex/config.toml
    - ~/.codex/hooks.json
    - ~/.codex/.env
    - ~/.codex/AGENTS.md
    - ~/.codex/AGENTS.override.md
    - ~/.codex/agents
    - ~/.codex/hooks
    - ~/.codex/packages
    - ~/.codex/prompts
    - ~/.codex/rules
