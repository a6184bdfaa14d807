about: Runs the Gemini CLI, with your API key or login masked.
presets: [gemini]
allow:
  - cloudcode-pa.googleapis.com
  - GET,POST oauth2.googleapis.com/tokeninfo
  - GET www.googleapis.com/oauth2/v2/userinfo
deny: [play.googleapis.com]  # telemetry
tokens:
  gemini-login:
    mask_file: ~/.gemini/oauth_creds.json
    pattern: '"(?:id_token|access_token|refresh_token)"\s*:\s*"([^"]+)"'
    hosts: [cloudcode-pa.googleapis.com, oauth2.googleapis.com, www.googleapis.com]
    oauth: {token_url: "https://oauth2.googleapis.com/token"}
    exclusive: true
    automatic: true
  gemini-env:
    mask_file: ~/.gemini/.env
    pattern: '^\s*(?:export\s+)?(?:GEMINI|GOOGLE)_API_KEY\s*=[ \t]*(\S+)'
    hosts: [generativelanguage.googleapis.com]
    in: ["header:x-goog-api-key", "header:authorization", "query:key"]
    exclusive: true
    automatic: true
moved_by: {folder: ~/.gemini, variable: GEMINI_CLI_HOME, below: .gemini}
base_url: {variables: [GOOGLE_GEMINI_BASE_URL]}
# The Gemini CLI writes to its settings when you trust a folder or choose how to log in.
own_home:
  at: "{cache}/gemini/.gemini"
  in_place_of: ~/.gemini
  link: [oauth_creds.json, .env, keybindings.json, GEMINI.md, agents, commands, extensions, hooks, policies, skills, ../.agents]
  copy:
    settings.json: '{"general": {"enableAutoUpdateNotification": false}}'  # no update check
    trustedFolders.json: ""
    trusted_hooks.json: ""
    google_accounts.json: ""
env:
  GEMINI_CLI_HOME: "{cache}/gemini"
agent:  # so all of this preset is for the Gemini CLI's own process
  hook: shell
  programs: [~/.agents, ~/.gemini/commands, ~/.gemini/hooks, ~/.gemini/skills]
  settings:
    - files: ~/.gemini/settings.json
      servers: mcpServers
      own_copy: "{cache}/gemini/.gemini/settings.json"
      variables: ["${NAME}", "$NAME"]
    - {files: .gemini/settings.json, servers: mcpServers, variables: ["${NAME}", "$NAME"]}
