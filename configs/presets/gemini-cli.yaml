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
state: ~/.gemini
files:
  protect:
    - ~/.gemini/settings.json
    - ~/.gemini/trustedFolders.json
    - ~/.gemini/trusted_hooks.json
    - ~/.gemini/.env
    - ~/.gemini/GEMINI.md
    - ~/.gemini/agents
    - ~/.gemini/commands
    - ~/.gemini/extensions
    - ~/.gemini/hooks
    - ~/.gemini/policies
    - ~/.gemini/skills
