about: Downloads crates from crates.io, but does not publish.
allow:
  - GET,HEAD index.crates.io
  - GET,HEAD static.crates.io
  - GET,HEAD crates.io/api/v1/crates/**  # cargo search and cargo info
registries:
  - files: [~/.cargo/config.toml, ~/.cargo/config]
    patterns: &settings ['\b(?:registry|index)\s*=\s*["''](sparse\+[^"'']+)']
registry_hints:
  - {files: [.cargo/config.toml, .cargo/config], patterns: *settings}
each_registry: {allow: ["GET,HEAD {host}"]}
