#pragma once

#include <span>
#include <string>

#include "policy/layers/yaml_reading.hpp"
#include "policy/policy.hpp"

namespace postern::policy {

// Adds a preset's `code_host:` to its `settings`, whose allow rules give its hosts and so must have been read.
void read_code_host(const YamlNode& map, Policy& settings);

// Those of these presets, each NAME or NAME@HOST. Throws Error.
CodeHosts code_hosts_of(std::span<const std::string> presets);
CodeHosts built_in_code_hosts();

// A list of repositories. The reader keeps the reference.
NodeReader into_repos(std::vector<RepoRule>& repos);

}  // namespace postern::policy
