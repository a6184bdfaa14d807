#include "policy/secret_spec.hpp"

#include <algorithm>

namespace postern {

bool SecretSpec::binds(const Destination& destination) const {
    return std::ranges::any_of(hosts, [&](const HostPattern& pattern) { return pattern.matches(destination); });
}

}  // namespace postern
