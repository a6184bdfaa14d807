about: Installs from PyPI with pip, uv, Poetry or PDM, but does not upload.
allow:
  - GET,HEAD pypi.org
  - GET,HEAD files.pythonhosted.org
registries:
  - files: [/etc/pip.conf, /etc/xdg/pip/pip.conf, ~/.pip/pip.conf, ~/.config/pip/pip.conf]
    patterns: &pip ['(?m)^\s*(?:extra[-_])?index[-_]url\s*[=:]((?:.|\n[ \t]+http)+)']
  - files: [/etc/uv/uv.toml, ~/.config/uv/uv.toml, ~/.config/pdm/config.toml, ~/.config/pdm.toml]
    patterns: &toml ['(?m)^\s*(?:(?:extra-)?index-)?url\s*=\s*(\[[^]]*|.+)']
registry_hints:
  - files: [$PIP_CONFIG_FILE]
    variables: [PIP_INDEX_URL, PIP_EXTRA_INDEX_URL, UV_INDEX, UV_DEFAULT_INDEX, UV_INDEX_URL, UV_EXTRA_INDEX_URL, PDM_PYPI_URL]
    patterns: *pip
  - {files: [uv.toml, pdm.toml, Pipfile, $UV_CONFIG_FILE], patterns: *toml}
  - files: [pyproject.toml]
    patterns: ['(?m)^\[\[tool\.\w+\.(?:index|source)\]\](?:\n[^[\n].*)*?\n\s*url\s*=(.+)', '(?m)^\s*(?:extra-)?index-url\s*=\s*(\[[^]]*|.+)']
  - files: ["requirements*.txt"]
    patterns: ['(?m)^\s*(?:-i|--(?:extra-)?index-url)[ =](.+)']
lock_files:
  - {files: [uv.lock], patterns: ['(?m)^source = \{ registry = (.+)']}
each_registry: {allow: ["GET,HEAD {host}"]}
