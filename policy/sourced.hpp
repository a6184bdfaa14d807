#pragma once

#include <vector>

#include "policy/source.hpp"

namespace postern::policy {

// A setting and where it was made.
template <typename Value>
struct Sourced {
    Value value{};
    Source source;
};

template <typename Value>
using SourcedList = std::vector<Sourced<Value>>;

template <typename Value>
std::vector<Value> values_of(const SourcedList<Value>& list) {
    std::vector<Value> values;
    values.reserve(list.size());
    for (const auto& entry : list) values.push_back(entry.value);
    return values;
}

}  // namespace postern::policy
