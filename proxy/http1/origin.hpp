#pragma once

#include <memory>

#include "proxy/http1/writer.hpp"
#include "proxy/io/http_stream.hpp"
#include "proxy/io/stream.hpp"

namespace postern::proxy {

std::unique_ptr<OriginConnection> make_http1_origin(std::unique_ptr<Stream> stream, std::optional<Forwarder> forwarder,
                                                    OriginConnection::Keeper& keeper);

}  // namespace postern::proxy
