#include "proxy/route/stand_in_names.hpp"

#include <boost/endian/conversion.hpp>

#include "base/limits.hpp"

namespace postern::proxy {
namespace {

constexpr std::uint32_t first_stand_in = (44U << 24U) + (128U << 16U);
static_assert(limits::stand_in_names <= 1U << 16U);

}  // namespace

std::optional<policy::IpAddress> StandInNames::address_for(const policy::Host& name) {
    auto entry = numbers_.find(name);
    if (entry == numbers_.end()) {
        if (names_.size() >= limits::stand_in_names) return std::nullopt;
        entry = numbers_.emplace(name, static_cast<std::uint32_t>(names_.size())).first;
        names_.push_back(&entry->first);
    }
    std::array<std::uint8_t, 4> bytes{};
    boost::endian::store_big_u32(bytes.data(), first_stand_in + static_cast<std::uint16_t>(entry->second + 1));
    return policy::IpAddress::v4(bytes);
}

policy::Destination StandInNames::meant_by(policy::Destination destination) const {
    const auto& address = destination.host.address();
    if (address && address->is_v4()) {
        const std::uint32_t offset = boost::endian::load_big_u32(address->bytes().data()) - first_stand_in;
        const auto number = static_cast<std::uint16_t>(offset - 1);  // the address that ends in 0.0 comes last
        if (offset >> 16U == 0 && number < names_.size()) destination.host = *names_[number];
    }
    return destination;
}

}  // namespace postern::proxy
