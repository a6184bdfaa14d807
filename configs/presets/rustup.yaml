about: Downloads Rust toolchains and components. Add --write ~/.rustup, and give rustup --no-self-update.
allow:
  - GET,HEAD static.rust-lang.org
