about: Calls the Gemini API, with your key and no other.
allow: [generativelanguage.googleapis.com]
deny: [POST generativelanguage.googleapis.com/*/auth_tokens]  # it returns a new key
tokens:
  GEMINI_API_KEY: &key
    hosts: [generativelanguage.googleapis.com]
    in: ["header:x-goog-api-key", "header:authorization", "query:key"]
    exclusive: true
    automatic: true
  GOOGLE_API_KEY: *key
base_url: {variables: [GOOGLE_GEMINI_BASE_URL]}
