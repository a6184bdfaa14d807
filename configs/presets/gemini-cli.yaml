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
    exclusive: true
    automatic: true
# The Gemini CLI writes to its settings when you trust a folder or choose how to log in.
own_home:
  at: "{cache}/gemini/.gemini"
  in_place_of: ~/.gemini
  link: [oauth_creds.json, keybindings.json, GEMINI.md, agents, commands, extensions, hooks, policies, skills, ../.agents]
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
