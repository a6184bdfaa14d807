# yaml-language-server: $schema=../policy.schema.json
# Your own policy, for every project. Save it as ~/.config/postern/policy.yaml.
version: 1
ask: true
files:
  hide: [~/Documents]
commands:
  npm: {presets: [npm]}
  pip install: {presets: [pypi]}
  git fetch: {presets: [github]}
  git push:
    presets: [github]
    secrets: {GH_TOKEN: {}}
audit: {keep_days: 30}
