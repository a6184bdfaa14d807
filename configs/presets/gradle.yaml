about: Downloads Gradle, its plugins and Maven artifacts, but does not publish.
presets: [maven]
allow:
  - GET,HEAD services.gradle.org
  - GET,HEAD downloads.gradle.org
  - GET,HEAD plugins.gradle.org
  - GET,HEAD plugins-artifacts.gradle.org
  - GET,HEAD github.com/gradle/gradle-distributions/releases/download/**  # where the wrapper is sent
  - GET,HEAD release-assets.githubusercontent.com/github-production-release-asset/**
  - GET,HEAD dl.google.com/dl/android/maven2/**  # google()
registries:
  - files: [~/.gradle/init.gradle, ~/.gradle/init.gradle.kts, "~/.gradle/init.d/*.gradle*"]
    patterns: &settings ['\b(?:url|setUrl|maven)[ =(]+(?:uri\()?["'']([^"'']+)']
registry_hints:
  - {files: ["build.gradle*", "settings.gradle*"], patterns: *settings}
each_registry: {allow: ["GET,HEAD {host}"]}
