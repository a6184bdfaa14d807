about: Calls the OpenAI API, with your key and no other.
allow: [api.openai.com]
deny:  # these return new keys
  - POST api.openai.com/v1/organization/admin_api_keys
  - POST api.openai.com/v1/organization/projects/*/service_accounts/**
  - POST api.openai.com/v1/realtime/client_secrets
  - POST api.openai.com/v1/realtime/*sessions
tokens:
  OPENAI_API_KEY: {hosts: [api.openai.com], exclusive: true, automatic: true}
moved_by: {folder: ~/.codex, variable: CODEX_HOME}
base_url:
  variables: [OPENAI_BASE_URL]
  files: {~/.codex/config.toml: '(?m)^\s*(?:openai|chatgpt)_base_url\s*=(.+)'}
