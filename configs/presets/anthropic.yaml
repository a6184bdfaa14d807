about: Calls the Anthropic API, with your key and no other.
allow: [api.anthropic.com]
tokens:
  ANTHROPIC_API_KEY: {hosts: [api.anthropic.com], exclusive: true, automatic: true}
  ANTHROPIC_AUTH_TOKEN: {hosts: [api.anthropic.com], exclusive: true, automatic: true}
moved_by: {folder: ~/.claude, variable: CLAUDE_CONFIG_DIR}
base_url:
  variables: [ANTHROPIC_BASE_URL]
  files: {~/.claude/settings.json: '"ANTHROPIC_BASE_URL"\s*:\s*"([^"]+)"'}
