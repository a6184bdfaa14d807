# yaml-language-server: $schema=../policy.schema.json
# A project's policy. Save it as .postern.yaml, then run `postern trust`.
version: 1
presets: [pypi]
allow:
  - api.example.com
  - "*.cdn.example.com"
  - GET,HEAD docs.example.com/v2/**
  - db.example.com:5432
deny: [telemetry.example.com]
secrets:
  EXAMPLE_API_KEY:
    hosts: [api.example.com]
files:
  hide: [.env]
