about: Calls the OpenAI API, with your key and no other.
allow: [api.openai.com]
tokens:
  OPENAI_API_KEY: {hosts: [api.openai.com], exclusive: true, automatic: true}
