#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "proxy/http/message.hpp"

namespace postern::masking {

// The parts of an Authorization field of AWS Signature Version 4.
struct SigV4Claim {
    std::string algorithm;
    std::string key_id;
    std::string scope;           // "20150830/us-east-1/s3/aws4_request"
    std::string signed_headers;  // "host;x-amz-date"

    static std::optional<SigV4Claim> parse(std::string_view authorization);
};

// The Authorization field for `head`, which has an X-Amz-Date. Of the headers claimed it signs those that the origin
// will get, and always Host. `payload_hash` is in hex, or a word such as UNSIGNED-PAYLOAD.
std::string sigv4_authorization(const http::RequestHead& head, const SigV4Claim& claim, std::string_view payload_hash,
                                std::string_view secret_key);

}  // namespace postern::masking
