about: Downloads Go modules and toolchains through the public module proxy.
allow:
  - GET,HEAD proxy.golang.org
  - GET,HEAD sum.golang.org
  - GET,HEAD storage.googleapis.com/proxy-golang-org-prod/**  # where the proxy sends large modules
deny: [telemetry.go.dev]
registries:
  - files: [~/.config/go/env]  # what `go env -w` writes
    patterns: ['(?m)^GO(?:PROXY|SUMDB)=(.+)']
each_registry: {allow: ["GET,HEAD {host}"]}
