about: Installs from PyPI with pip, uv, Poetry or PDM, but does not upload.
allow:
  - GET,HEAD pypi.org
  - GET,HEAD files.pythonhosted.org
registries:
  - files: [/etc/pip.conf, /etc/xdg/pip/pip.conf, ~/.pip/pip.conf, ~/.config/pip/pip.conf]
    patterns: ['(?m)^\s*(?:extra[-_])?index[-_]url\s*[=:]((?:.|\n[ \t]+http)+)']
  - files: [/etc/uv/uv.toml, ~/.config/uv/uv.toml, ~/.config/pdm/config.toml, ~/.config/pdm.toml]
    patterns: ['(?m)^\s*(?:(?:extra-)?index-)?url\s*=\s*(\[[^]]*|.+)']
each_registry: {allow: ["GET,HEAD {host}"]}
