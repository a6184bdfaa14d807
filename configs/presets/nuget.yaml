about: Restores .NET packages from NuGet, but does not push.
allow:
  - GET,HEAD api.nuget.org
  - GET,HEAD globalcdn.nuget.org
  - GET,HEAD azuresearch-*.nuget.org
registries:
  - files: [~/.nuget/NuGet/NuGet.Config]
    patterns: &settings ['(?s)<packageSources>(.+?)</packageSources>']
registry_hints:
  - {files: ["[Nn]u[Gg]et.[Cc]onfig"], patterns: *settings}
each_registry: {allow: ["GET,HEAD {host}"]}
env:
  DOTNET_CLI_TELEMETRY_OPTOUT: "1"
  DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE: "true"
  NUGET_CERT_REVOCATION_MODE: offline  # or each signed package leads to its authority's hosts
