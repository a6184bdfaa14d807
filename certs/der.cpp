#include "certs/der.hpp"

#include <openssl/asn1.h>
#include <openssl/err.h>

#include "base/bytes.hpp"

namespace postern::certs::der {

std::vector<Value> values_in(std::string_view bytes) {
    constexpr int damaged_or_indefinite = 0x81;
    std::vector<Value> values;
    while (!bytes.empty()) {
        const auto* content = byte_data(bytes);
        long length = 0;
        int tag = 0;
        int tag_class = 0;
        if (ASN1_get_object(&content, &length, &tag, &tag_class, std::ssize(bytes)) & damaged_or_indefinite) {
            ERR_clear_error();
            break;
        }
        const auto head = static_cast<std::size_t>(content - byte_data(bytes));
        values.push_back(
            {tag_class == V_ASN1_CONTEXT_SPECIFIC, bytes.substr(head, length), bytes.substr(0, head + length)});
        bytes.remove_prefix(head + length);
    }
    return values;
}

}  // namespace postern::certs::der
