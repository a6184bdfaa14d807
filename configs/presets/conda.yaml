about: Downloads from the channels in your own conda, mamba or micromamba settings.
registries:
  - ask: [micromamba, info, --json]
    unset: &variables [CONDA_CHANNEL, CONDA_DEFAULT_CHANNELS, CONDA_CUSTOM, CONDARC, MAMBA_CHANNEL, MAMBARC, CONDA_PREFIX]
    files: &files [~/.condarc, ~/.mambarc, ~/.conda/.condarc, ~/.config/conda/.condarc, /etc/conda/.condarc]
    patterns: &channels ['"channels": \[([^]]+)']
  - {ask: [conda, info, --json], unset: *variables, files: *files, patterns: *channels, files_pattern: '"sys_rc_path": "([^"]+)"'}
  - files: *files
    patterns: &settings ['(?m)^(?:channels|channel_alias|default_channels|custom_channels):((?:.|\n[ \t-])+)']
registry_hints:
  - {files: [.condarc, "environment.y*ml", $CONDARC], variables: [CONDA_CHANNELS, CONDA_CHANNEL_ALIAS], patterns: *settings}
each_registry: {allow: ["GET,HEAD {host}"]}
env:
  CONDA_PKGS_DIRS: "{home}/.cache/conda/pkgs"  # usually in the installation, which is read-only
  CONDA_REGISTER_ENVS: "false"
  MAMBA_REGISTER_ENVS: "false"
