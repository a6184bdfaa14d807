about: Calls the Anthropic API, with your key and no other.
allow: [api.anthropic.com]
tokens:
  ANTHROPIC_API_KEY: {hosts: [api.anthropic.com], exclusive: true, automatic: true}
