about: Downloads crates from crates.io, but does not publish.
allow:
  - GET,HEAD index.crates.io
  - GET,HEAD static.crates.io
  - GET,HEAD crates.io/api/v1/crates/**  # cargo search and cargo info
caches: ["{cache}/cargo"]
env:
  CARGO_HOME: "{cache}/cargo"
cargo_settings_in: "{cache}/cargo"
