about: Runs Claude Code, with your API key or login masked.
presets: [anthropic]
allow:
  - GET platform.claude.com/v1/oauth/hello  # its check that it is online
deny:  # telemetry and error reports
  - statsig.anthropic.com
  - http-intake.logs.us5.datadoghq.com
  - browser-intake-us5-datadoghq.com
  - POST api.anthropic.com/api/oauth/claude_cli/create_api_key  # and this returns a new key
tokens:
  CLAUDE_CODE_OAUTH_TOKEN: {hosts: [api.anthropic.com], exclusive: true, automatic: true}
  claude-login:
    mask_file: ~/.claude/.credentials.json
    pattern: '"(?:accessToken|refreshToken|clientSecret)"\s*:\s*"([^"]+)"'
    hosts: [api.anthropic.com]
    oauth: {token_url: "https://platform.claude.com/v1/oauth/token"}
    exclusive: true
    automatic: true
  claude-settings-key:
    key_in: ~/.claude/settings.json
    pattern: '"(?:ANTHROPIC_API_KEY|ANTHROPIC_AUTH_TOKEN|CLAUDE_CODE_OAUTH_TOKEN)"\s*:\s*"([^"]+)"'
    hosts: [api.anthropic.com]
    exclusive: true
    automatic: true
  claude-key:  # from a login to the Console
    key_in: ~/.claude.json
    pattern: &primary '"primaryApiKey"\s*:\s*"([^"]+)"'
    variable: ANTHROPIC_API_KEY
    hosts: [api.anthropic.com]
    exclusive: true
    automatic: true
moved_by: {folder: ~/.claude, variable: CLAUDE_CONFIG_DIR, with: ~/.claude.json}
base_url:
  variables: [ANTHROPIC_BASE_URL]
  files: {~/.claude/settings.json: '"ANTHROPIC_BASE_URL"\s*:\s*"([^"]+)"'}
when_moved:  # .claude.json is then your own, with your key and programs to run
  tokens:
    claude-key: {key_in: ~/.claude.json, pattern: *primary, hosts: [api.anthropic.com], exclusive: true, automatic: true}
  private_copies: {~/.claude/.claude.json: '{"hasCompletedOnboarding": true}'}
state: ~/.claude
folders: [~/.claude/projects]  # so that even the first session is on disk as it goes
read_only_folders: [~/.claude/plugins]
scratch_folders:
  - ~/.claude/shell-snapshots  # scripts that sessions outside the fence run too
  - ~/.claude/session-env
  - ~/.claude/backups  # of ~/.claude.json, with its keys
  - ~/.claude/file-history  # old copies of what it edited in any project, such as .env
  - ~/.claude/paste-cache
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
  ~/.claude/projects: ""  # a folder, so that the first transcripts are on disk at once
  ~/.claude/settings.json: "{}"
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
private_copies:
  # Its warning asks for a sandbox, which this is, and it could not save the answer.
  ~/.claude/settings.json: '{"skipDangerousModePermissionPrompt": true}'
