# yaml-language-server: $schema=../policy.schema.json
# Bounds for everyone on a machine. Save it as /etc/postern/policy.yaml.
version: 1
allow_private: [10.20.0.0/16]
deny: [paste.corp.example.com]
lock:
  allow_within:
    - "*.corp.example.com:*"
    - api.anthropic.com
    - GET,HEAD pypi.org
    - GET,HEAD files.pythonhosted.org
  modes: [read-only, workspace-write]
  unconfined: false
  learn: false
