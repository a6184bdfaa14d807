#pragma once

#include <map>
#include <optional>
#include <vector>

#include "policy/host.hpp"

namespace postern::proxy {

// Gives each name that a client looks up an address from 44.128.0.0/16, and tells later which name a connection to that
// address meant. Amateur radio keeps the range for tests and never routes it, yet it is on no list of private ranges,
// which libraries that guard against request forgery would refuse.
class StandInNames {
public:
    // Nothing once the table is full.
    std::optional<policy::IpAddress> address_for(const policy::Host& name);

    // Any other destination stays as it is.
    policy::Destination meant_by(policy::Destination destination) const;

private:
    std::map<policy::Host, std::uint32_t> numbers_;
    std::vector<const policy::Host*> names_;
};

}  // namespace postern::proxy
