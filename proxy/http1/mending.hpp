#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

// Clients forgive origins much that Beast does not, so these rewrite the parts of a reply round its data in the one
// form that Beast takes. Requests get no such favour.
namespace postern::proxy {

// The size of the lines that `input` starts with, once their empty line has come. Bytes before `searched` held none.
std::optional<std::size_t> head_size(std::string_view input, std::size_t searched);

// The same for what lies between the data of two chunks, or follows the last: a line end, a size, and any trailers.
std::optional<std::size_t> chunk_head_size(std::string_view input, std::size_t searched);

// RFC 9112 has a proxy mend bare line feeds (2.2), no space after the status (4), space before a colon (5.1), folded
// lines (5.2), and Content-Length beside Transfer-Encoding (6.3). A line that is no field is left out.
void mend_reply_head(std::string_view head, std::string& mended);

// Padding and extensions after the size are left out.
void mend_chunk_head(std::string_view head, std::string& mended);

}  // namespace postern::proxy
