#include "proxy/route/stand_in_names.hpp"

#include <boost/endian/conversion.hpp>

#include "base/limits.hpp"

namespace postern::proxy {
namespace {

constexpr std::uint32_t first_stand_in = (198U << 24U) + (18U << 16U) + 1;
static_assert(limits::stand_in_names < (1U << 17U) - 1);

}  // namespace

std::optional<policy::IpAddress> StandInNames::address_for(const policy::Host& name) {
    auto entry = numbers_.find(name);
    if (entry == numbers_.end()) {
        if (names_.size() >= limits::stand_in_names) return std::nullopt;
        entry = numbers_.emplace(name, static_cast<std::uint32_t>(names_.size())).first;
        names_.push_back(&entry->first);
    }
    std::array<std::uint8_t, 4> bytes{};
    boost::endian::store_big_u32(bytes.data(), first_stand_in + entry->second);
    return policy::IpAddress::v4(bytes);
}

policy::Destination StandInNames::meant_by(policy::Destination destination) const {
    const auto& address = destination.host.address();
    if (address && address->is_v4()) {
        const std::uint32_t number = boost::endian::load_big_u32(address->bytes().data()) - first_stand_in;
        if (number < names_.size()) destination.host = *names_[number];
    }
    return destination;
}

}  // namespace postern::proxy
