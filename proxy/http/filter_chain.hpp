#pragma once

#include <memory>

#include "proxy/http/body_filter.hpp"

namespace postern::http {

// One filter after the other. Either may be null, and if both are, so is the result.
std::unique_ptr<BodyFilter> chain_filters(std::unique_ptr<BodyFilter> first, std::unique_ptr<BodyFilter> second);

}  // namespace postern::http
