#pragma once

#include <string>
#include <vector>

#include "base/process/environment.hpp"
#include "proxy/route/routing.hpp"

namespace postern::run {

// Points the usual proxy variables, and any tool's own that are set, at a proxy.
void point_at_proxy(Environment& environment, const std::string& url);
void point_at_fence_proxy(Environment& environment);

// Removes the variables that still hold the password of a parent proxy, whatever --pass-env says. Returns their names.
std::vector<std::string> withhold_proxy_passwords(Environment& environment, const proxy::Routing& routing);

}  // namespace postern::run
