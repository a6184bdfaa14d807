#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace postern {

// The size of the head that `input` starts with, once its empty line has come. Bytes before `searched` held none.
std::optional<std::size_t> head_size(std::string_view input, std::size_t searched);

// Rewrites a reply's head in the one form that Beast takes. Clients forgive origins these, and RFC 9112 has a proxy
// mend them: bare line feeds (2.2), no space after the status (4), space before a colon (5.1), and Content-Length
// beside Transfer-Encoding (6.3).
void mend_reply_head(std::string_view head, std::string& mended);

}  // namespace postern
