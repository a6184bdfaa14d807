#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// The encoding of certificates (X.690).
namespace postern::certs::der {

enum class Tag : std::uint8_t {
    boolean = 0x01,
    integer = 0x02,
    bit_string = 0x03,
    octet_string = 0x04,
    object_id = 0x06,
    utf8_string = 0x0c,
    utc_time = 0x17,
    generalized_time = 0x18,
    sequence = 0x30,
    set = 0x31,
    key_identifier = 0x80,
    dns_name = 0x82,
    ip_address = 0x87,
    field_0 = 0xa0,
    field_1 = 0xa1,
    field_3 = 0xa3,
};

std::string encode(Tag tag, std::string_view content);
std::string sequence(std::string_view content);
std::string bit_string(std::string_view whole_bytes);
std::string time(std::chrono::system_clock::time_point moment);

struct Value {
    Tag tag;
    std::string_view content;
    std::string_view whole;  // with tag and length
};

// The values that follow each other in `bytes`, up to the first that is damaged.
std::vector<Value> values_in(std::string_view bytes);

}  // namespace postern::certs::der
