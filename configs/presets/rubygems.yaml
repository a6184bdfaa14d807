about: Installs gems with gem or Bundler, but does not push.
allow:
  - GET,HEAD rubygems.org
  - GET,HEAD index.rubygems.org
registries:
  - files: [/etc/gemrc, ~/.gemrc, ~/.config/gem/gemrc]
    patterns: ['(?m)^:?sources:((?:.|\n[ \t]*-)+)']
  - files: [~/.bundle/config]
    patterns: ['(?m)^BUNDLE_MIRROR__\S+ (.+)']
registry_hints:
  - files: [Gemfile, .bundle/config]
    patterns: ['\bsource[ (:]+["'']([^"'']+)', '(?m)^BUNDLE_MIRROR__\S+ (.+)']
each_registry: {allow: ["GET,HEAD {host}"]}
