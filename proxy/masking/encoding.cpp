#include "proxy/masking/encoding.hpp"

#include <boost/url/encode.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>
#include <nettle/base16.h>
#include <nettle/hmac.h>
#include <nettle/sha2.h>

#include <algorithm>
#include <cstring>

#include "base/bytes.hpp"
#include "policy/request_path.hpp"

namespace postern::masking {

std::string to_hex(std::string_view bytes) {
    std::string text(BASE16_ENCODE_LENGTH(bytes.size()), '\0');
    base16_encode_update(text.data(), bytes.size(), byte_data(bytes));
    return text;
}

std::string percent_encoded(std::string_view text) {
    return boost::urls::encode(text, boost::urls::unreserved_chars);
}

std::string path_encoded(std::string_view text) {
    return boost::urls::encode(text, boost::urls::unreserved_chars + boost::urls::grammar::lut_chars(":@"));
}

std::string json_escaped(std::string_view text) {
    std::string result;
    result.reserve(2 * text.size());  // growing would leave copies of a secret behind
    for (const char c : text) {
        if (c == '"' || c == '\\') result += '\\';
        result += c;
    }
    return result;
}

std::string xml_escaped(std::string_view text) {
    constexpr std::string_view special = "<>&\"'";
    std::string result;
    result.reserve(5 * text.size());
    for (const char c : text) {
        if (special.find(c) == std::string_view::npos) {
            result += c;
        } else {
            result.append("&#").append(std::to_string(c)) += ';';
        }
    }
    return result;
}

std::string form_decoded(std::string_view text) {
    std::string spaced(text);
    std::ranges::replace(spaced, '+', ' ');
    return policy::percent_decoded(spaced).value_or(spaced);
}

std::string sha256_of(std::string_view bytes) {
    sha256_ctx context{};
    sha256_init(&context);
    sha256_update(&context, bytes.size(), byte_data(bytes));
    std::string digest(SHA256_DIGEST_SIZE, '\0');
    sha256_digest(&context, digest.size(), writable_bytes(digest));
    return digest;
}

std::string hmac_sha256_of(std::string_view key, std::string_view message) {
    hmac_sha256_ctx context{};
    hmac_sha256_set_key(&context, key.size(), byte_data(key));
    hmac_sha256_update(&context, message.size(), byte_data(message));
    std::string digest(SHA256_DIGEST_SIZE, '\0');
    hmac_sha256_digest(&context, digest.size(), writable_bytes(digest));
    explicit_bzero(&context, sizeof context);
    return digest;
}

}  // namespace postern::masking
