about: Runs Claude Code, with your API key or login masked.
presets: [anthropic]
allow:
  - GET platform.claude.com/v1/oauth/hello  # its check that it is online
deny:  # telemetry and error reports
  - statsig.anthropic.com
  - http-intake.logs.us5.datadoghq.com
  - browser-intake-us5-datadoghq.com
tokens:
  CLAUDE_CODE_OAUTH_TOKEN: {hosts: [api.anthropic.com], exclusive: true, automatic: true}
  claude-login:
    mask_file: ~/.claude/.credentials.json
    pattern: '"(?:accessToken|refreshToken|clientSecret)"\s*:\s*"([^"]+)"'
    hosts: [api.anthropic.com]
    exclusive: true
    automatic: true
state: ~/.claude
read_only_folders: [~/.claude/plugins]
scratch_folders:
  - ~/.claude/shell-snapshots  # scripts that sessions outside the fence run too
  - ~/.claude/session-env
  - ~/.claude/backups  # of ~/.claude.json, with its keys
files:
  protect:
    - ~/.claude/settings.json
    - ~/.claude/settings.local.json
    - ~/.claude/remote-settings.json
    - ~/.claude/.config.json
    - ~/.claude/CLAUDE.md
    - ~/.claude/agents
    - ~/.claude/commands
    - ~/.claude/daemon
    - ~/.claude/daemon.json
    - ~/.claude/hooks
    - ~/.claude/jobs
    - ~/.claude/local
    - ~/.claude/output-styles
    - ~/.claude/rules
    - ~/.claude/scripts
    - ~/.claude/skills
    - ~/.claude/workflows
env:
  # ~/.claude.json mixes state with programs to run. This gives fenced runs one of their own, in ~/.claude.
  CLAUDE_CONFIG_DIR: "{home}/.claude"
  CLAUDE_CODE_DISABLE_AGENT_VIEW: "1"  # its background service would outlive the run
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1"
  CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: "1"
  ENABLE_CLAUDEAI_MCP_SERVERS: "false"
first_files:
  ~/.claude/.claude.json: '{"hasCompletedOnboarding": true}'  # or it would ask for a login that it already has
  ~/.claude/remote-settings.json: "{}"  # its record of an organisation's settings, which each first run would make
agent:  # so all of this preset is for Claude Code's own process
  hook: prefix
  programs: [~/.claude/commands, ~/.claude/hooks, ~/.claude/plugins, ~/.claude/rm-guard, ~/.claude/scripts, ~/.claude/skills]
  settings:
    - {files: ~/.claude.json, servers: mcpServers, own_copy: ~/.claude/.claude.json, variables: "${NAME}"}
    - files: ~/.claude.json
      servers: [projects, "{workspace}", mcpServers]
      own_copy: ~/.claude/.claude.json
      variables: "${NAME}"
    - {files: .mcp.json, servers: mcpServers, variables: "${NAME}"}
    - files: [~/.claude/settings.json, ~/.claude/settings.local.json, .claude/settings.json, .claude/settings.local.json]
      unset: [env, CLAUDE_CODE_SHELL_PREFIX]
