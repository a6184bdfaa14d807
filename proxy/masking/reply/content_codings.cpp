#include "proxy/masking/reply/content_codings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/text.hpp"

namespace postern::masking {
namespace {

struct KnownCoding {
    std::string_view name;
    std::unique_ptr<Coding> (*make)();  // null: the body is as it is
};

constexpr auto known_codings = std::to_array<KnownCoding>({
    {"gzip", make_deflate_coding},
    {"deflate", make_deflate_coding},
    {"br", make_brotli_coding},
    {"zstd", make_zstd_coding},
    {"identity", nullptr},
    {"x-gzip", make_deflate_coding},
    // Not codings, but object stores send what was uploaded, and clients ignore these.
    {"none", nullptr},
    {"utf-8", nullptr},
    {"aws-chunked", nullptr},
});

std::string_view coding_name(std::string_view offer) {
    return trimmed(offer.substr(0, offer.find(';')));
}

const KnownCoding* find_coding(std::string_view offer) {
    const std::string_view name = coding_name(offer);
    const auto* const coding = std::ranges::find_if(
        known_codings, [&](const KnownCoding& known) { return equals_ignoring_case(known.name, name); });
    return coding == known_codings.end() ? nullptr : coding;
}

void keep_readable_offers(http::Fields& fields, std::size_t index) {
    const auto offers = split_list(fields[index].value);
    if (std::ranges::all_of(offers, find_coding)) return;
    std::string readable;
    for (const std::string_view offer : offers) {
        if (find_coding(offer)) readable.append(readable.empty() ? "" : ", ").append(offer);
    }
    fields.set_value(index, readable.empty() ? "identity" : readable);
}

}  // namespace

std::unique_ptr<Coding> make_coding(std::string_view names) {
    std::unique_ptr<Coding> coding;
    for (const std::string_view name : split_list(names)) {
        const KnownCoding* const known = find_coding(name);
        if (!known || (known->make && coding)) {
            throw Error(
                fmt::format("the reply cannot be checked for secrets: its encoding is \"{}\", and postern reads "
                            "one of gzip, deflate, br and zstd",
                            printable(names.substr(0, 80))));
        }
        if (known->make) coding = known->make();
    }
    return coding;
}

std::string narrow_accepted_codings(http::Fields& fields) {
    for (std::size_t index = 0; index < fields.size(); ++index) {
        const auto is = [&](std::string_view name) { return equals_ignoring_case(fields[index].name, name); };
        // A piece from the middle of a compressed stream cannot be decoded.
        if (is("accept-encoding") && fields.find("range")) {
            fields.set_value(index, "identity");
        } else if (is("accept-encoding") || is("grpc-accept-encoding") || is("connect-accept-encoding")) {
            keep_readable_offers(fields, index);
        }
    }
    return joined_values(fields, "accept-encoding");
}

bool offers_coding(std::string_view offers, std::string_view name) {
    return std::ranges::any_of(split_list(offers),
                               [&](std::string_view offer) { return equals_ignoring_case(coding_name(offer), name); });
}

std::string joined_values(const http::Fields& fields, std::string_view name) {
    std::string list;
    for (const http::Field field : fields) {
        if (equals_ignoring_case(field.name, name)) list.append(list.empty() ? "" : ",").append(field.value);
    }
    return list;
}

}  // namespace postern::masking
