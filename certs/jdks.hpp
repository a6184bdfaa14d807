#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "base/embedded_file.hpp"
#include "certs/trust_sources.hpp"

namespace postern::certs {

std::span<const EmbeddedFile> jdk_list_files();  // configs/jdks.txt, built in

// Folders that the command sees in place of others: where each appears, and where it really is.
using MovedFolders = std::map<std::string, std::string>;

// The key stores of the system and of the JDKs in configs/jdks.txt, free of links: where the command sees each, and
// where it is read. A JDK that the distribution did not package has a store of its own.
std::map<std::filesystem::path, std::filesystem::path> java_store_files(const VariableLookup& lookup,
                                                                        const MovedFolders& moved);

}  // namespace postern::certs
