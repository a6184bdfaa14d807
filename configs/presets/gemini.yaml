about: Calls the Gemini API, with your key and no other.
allow: [generativelanguage.googleapis.com]
tokens:
  GEMINI_API_KEY: &key
    hosts: [generativelanguage.googleapis.com]
    in: ["header:x-goog-api-key", "header:authorization", "query:key"]
    exclusive: true
    automatic: true
  GOOGLE_API_KEY: *key
