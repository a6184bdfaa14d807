about: Downloads from Maven Central, but does not deploy.
allow:
  - GET,HEAD repo.maven.apache.org
  - GET,HEAD repo1.maven.org
registries:
  - files: [/etc/maven/settings.xml, ~/.m2/settings.xml]
    patterns: ['<url>\s*(https://[^<]+)</url>', '<url>\s*(http://[^0<][^<]*)</url>']  # not the mirror at 0.0.0.0 that blocks HTTP
registry_hints:
  - files: [pom.xml, .mvn/settings.xml]
    patterns: ['(?s)<(?:repository|pluginRepository|mirror)>.*?<url>([^<]+)</url>']
each_registry: {allow: ["GET,HEAD {host}"]}
