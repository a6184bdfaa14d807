#pragma once

#include <string_view>
#include <vector>

#include "base/embedded_file.hpp"
#include "base/paths/writable_places.hpp"
#include "proxy/route/routing.hpp"

namespace postern::run {

std::span<const EmbeddedFile> tool_proxy_files();  // configs/tool-proxies.txt, built in

// The proxies in lines such as `https-proxy=URL`, `proxy = "HOST:PORT"` and Java's `https.proxyHost=HOST`.
std::vector<proxy::ParentProxy> proxies_in_settings(std::string_view text);

// Those in the files of configs/tool-proxies.txt, but for files that a command could have written.
std::vector<proxy::ParentProxy> tool_proxies(const std::filesystem::path& home, const WritablePlaces& places);

}  // namespace postern::run
