#pragma once

#include <memory>

#include "proxy/io/stream.hpp"
#include "proxy/origin/origin_connection.hpp"

namespace postern {

std::unique_ptr<OriginConnection> make_http2_origin(std::unique_ptr<Stream> stream, OriginConnection::Keeper& keeper);

}  // namespace postern
