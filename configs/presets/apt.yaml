about: Downloads from the sources in this machine's own apt settings.
registries:
  - files: [/etc/apt/sources.list, "/etc/apt/sources.list.d/*.list", "/etc/apt/sources.list.d/*.sources"]
    patterns: ['(?m)^\s*deb(?:-src)?\s+(?:\[[^]]*\]\s*)?(\S+)', '(?mi)^URIs:((?:.|\n[ \t])+)']
  - files: ["/etc/apt/mirrors/*", "/etc/apt/*mirrors.txt"]  # what mirror+file: names in cloud images
    patterns: ['(?m)^(\S+)']
each_registry: {allow: ["GET,HEAD {host}"]}
