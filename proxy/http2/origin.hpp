#pragma once

#include <memory>

#include "proxy/io/http_stream.hpp"
#include "proxy/io/stream.hpp"

namespace postern::proxy {

// It carries one stream until the origin's settings have come, and holds `until_settled` for as long.
std::unique_ptr<OriginConnection> make_http2_origin(std::unique_ptr<Stream> stream, OriginConnection::Keeper& keeper,
                                                    std::shared_ptr<void> until_settled);

}  // namespace postern::proxy
