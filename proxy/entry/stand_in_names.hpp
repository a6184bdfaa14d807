#pragma once

#include <map>
#include <optional>
#include <vector>

#include "policy/host.hpp"

namespace postern {

// Gives each name that a client looks up an address from 198.18.0.0/15, which no host on the internet has (RFC 2544),
// and tells later which name a connection to that address meant.
class StandInNames {
public:
    // Nothing once the table is full.
    std::optional<IpAddress> address_for(const Host& name);

    // Any other destination stays as it is.
    Destination meant_by(Destination destination) const;

private:
    std::map<Host, std::uint32_t> numbers_;
    std::vector<const Host*> names_;
};

}  // namespace postern
