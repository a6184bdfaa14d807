#include "certs/der.hpp"

#include <nettle/asn1.h>

#include "base/bytes.hpp"
#include "base/utc_time.hpp"

namespace postern::certs::der {

std::string encode(Tag tag, std::string_view content) {
    std::string length;
    for (auto rest = content.size(); rest > 0 || length.empty(); rest >>= 8U) {
        length.insert(0, 1, static_cast<char>(rest));
    }
    if (content.size() >= 0x80) length.insert(0, 1, static_cast<char>(0x80U | length.size()));
    return (static_cast<char>(tag) + length).append(content);
}

std::string sequence(std::string_view content) {
    return encode(Tag::sequence, content);
}

std::string bit_string(std::string_view whole_bytes) {
    return encode(Tag::bit_string, std::string(1, '\0').append(whole_bytes));
}

// RFC 5280, 4.1.2.5: two digits for the year until 2049.
std::string time(std::chrono::system_clock::time_point moment) {
    auto text = time_text(std::chrono::floor<std::chrono::seconds>(moment));
    std::erase_if(text, [](char letter) { return letter == '-' || letter == ':' || letter == 'T'; });
    return text < "2050" ? encode(Tag::utc_time, text.substr(2)) : encode(Tag::generalized_time, text);
}

std::vector<Value> values_in(std::string_view bytes) {
    std::vector<Value> values;
    asn1_der_iterator reader{};
    std::size_t start = 0;
    for (auto found = asn1_der_iterator_first(&reader, bytes.size(), byte_data(bytes));
         found == ASN1_ITERATOR_PRIMITIVE || found == ASN1_ITERATOR_CONSTRUCTED;
         found = asn1_der_iterator_next(&reader)) {
        values.push_back({static_cast<Tag>(bytes[start]), as_text({reader.data, reader.length}),
                          bytes.substr(start, reader.pos - start)});
        start = reader.pos;
    }
    return values;
}

}  // namespace postern::certs::der
