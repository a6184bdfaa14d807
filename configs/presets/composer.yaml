about: Installs PHP packages from Packagist, with their archives on GitHub.
allow:
  - GET,HEAD repo.packagist.org
  - GET,HEAD packagist.org
  - POST packagist.org/api/security-advisories/**  # composer audit, which is part of an update
  - GET,HEAD api.github.com/repos/*/*/zipball/**
  - GET,HEAD codeload.github.com/*/*/legacy.zip/**
deny: [POST packagist.org/downloads]  # a download counter
registries:
  - files: [~/.config/composer/config.json, ~/.composer/config.json]
    patterns: ['"url"\s*:\s*"([^"]+)"']
registry_hints:
  - files: [composer.json]
    patterns: ['"type"\s*:\s*"composer"\s*,\s*"url"\s*:\s*"([^"]+)"', '"url"\s*:\s*"([^"]+)"\s*,\s*"type"\s*:\s*"composer"']
each_registry: {allow: ["GET,HEAD {host}"]}
