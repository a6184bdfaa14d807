about: Downloads Go modules and toolchains through the public module proxy.
allow:
  - GET,HEAD proxy.golang.org
  - GET,HEAD sum.golang.org
  - GET,HEAD storage.googleapis.com/proxy-golang-org-prod/**  # where the proxy sends large modules
deny: [telemetry.go.dev]
caches: ["{cache}/go"]
env:
  GOPATH: "{cache}/go/path"
  GOMODCACHE: "{cache}/go/path/pkg/mod"
  GOCACHE: "{cache}/go/build"
