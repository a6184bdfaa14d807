#pragma once

#include <string_view>
#include <vector>

// Finds parts of certificates and stores without decoding them: OpenSSL needs 0.2 ms for each certificate's key.
namespace postern::certs::der {

struct Value {
    bool is_context_specific;
    std::string_view content;
    std::string_view whole;  // with tag and length
};

// The values that follow each other in `bytes`, up to the first that is damaged.
std::vector<Value> values_in(std::string_view bytes);

}  // namespace postern::certs::der
