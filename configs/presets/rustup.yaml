about: Downloads Rust toolchains and components.
allow:
  - GET,HEAD static.rust-lang.org
