#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "policy/secret_spec.hpp"

namespace postern::masking {

// Whether `spec` lets its value go there. `name` is that of a header or a query parameter.
bool allows_place(const policy::SecretSpec& spec, policy::SecretPlace::Kind kind, std::string_view name = {});

// The "user:password" in a field value of the Basic scheme.
std::optional<std::string> basic_login(std::string_view value);

// A parameter of a query, as it was written. Both views point into the target.
struct QueryParameter {
    std::string_view name;
    std::string_view value;
};

std::string_view path_of_target(std::string_view target);
std::vector<QueryParameter> query_parameters(std::string_view target);

}  // namespace postern::masking
