#pragma once

#include <memory>

#include "proxy/io/stream.hpp"
#include "proxy/origin/origin_connection.hpp"
#include "proxy/routing.hpp"

namespace postern {

std::unique_ptr<OriginConnection> make_http1_origin(std::unique_ptr<Stream> stream, const ParentProxy* forwarder,
                                                    OriginConnection::Keeper& keeper);

}  // namespace postern
