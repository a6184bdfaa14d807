about: Downloads Go modules and toolchains through the public module proxy.
allow:
  - GET,HEAD proxy.golang.org
  - GET,HEAD sum.golang.org
  - GET,HEAD storage.googleapis.com/proxy-golang-org-prod/**  # where the proxy sends large modules
deny: [telemetry.go.dev]
registries:
  - files: [~/.config/go/env]  # what `go env -w` writes
    patterns: &settings ['(?m)^GO(?:PROXY|SUMDB)=(.+)']
registry_hints:
  - {files: [$GOENV], variables: [GOPROXY], patterns: *settings}
each_registry: {allow: ["GET,HEAD {host}"]}
