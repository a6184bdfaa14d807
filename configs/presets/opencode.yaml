about: Runs opencode, with your API keys masked.
presets: [anthropic, openai, gemini]
allow:
  - opencode.ai
  - GET models.opencode.ai  # its list of models
tokens:
  OPENCODE_API_KEY: {hosts: [opencode.ai], exclusive: true, automatic: true}
  opencode-anthropic:
    mask_file: ~/.local/share/opencode/auth.json
    pattern: '"anthropic"\s*:\s*\{[^}]*?"(?:key|access)"\s*:\s*"([^"]+)"'
    hosts: [api.anthropic.com]
    automatic: true
  opencode-openai:
    mask_file: ~/.local/share/opencode/auth.json
    pattern: '"openai"\s*:\s*\{[^}]*?"key"\s*:\s*"([^"]+)"'
    hosts: [api.openai.com]
    automatic: true
  opencode-google:
    mask_file: ~/.local/share/opencode/auth.json
    pattern: '"google"\s*:\s*\{[^}]*?"key"\s*:\s*"([^"]+)"'
    hosts: [generativelanguage.googleapis.com]
    automatic: true
  opencode-zen:
    mask_file: ~/.local/share/opencode/auth.json
    pattern: '"opencode"\s*:\s*\{[^}]*?"key"\s*:\s*"([^"]+)"'
    hosts: [opencode.ai]
    automatic: true
# opencode keeps git folders among its data, and runs git on them.
own_home:
  at: "{cache}/opencode/opencode"
  in_place_of: ~/.local/share/opencode
  link: [auth.json]
read_only_folders: [~/.config/opencode]  # it then installs no packages there
first_files:
  ~/.config/opencode/.gitignore: "node_modules\npackage.json\npackage-lock.json\nbun.lock\n.gitignore"  # as it would write
env:
  XDG_DATA_HOME: "{cache}/opencode"
  OPENCODE_DISABLE_AUTOUPDATE: "1"
  OPENCODE_DISABLE_LSP_DOWNLOAD: "1"
agent:  # so all of this preset is for opencode's own process
  reads: [~/.config/opencode]
  hook: shell
  programs: [~/.config/opencode/skills]
  settings:
    - files:
        - ~/.config/opencode/config.json
        - ~/.config/opencode/opencode.json
        - ~/.config/opencode/opencode.jsonc
        - opencode.json
        - opencode.jsonc
        - .opencode/opencode.json
        - .opencode/opencode.jsonc
      servers: [mcp]
      unset: [shell]
      variables: ["{env:NAME}"]
