#include "certs/nss_store.hpp"

#include <bit>
#include <cstdint>
#include <vector>

#include "base/digest.hpp"
#include "base/error.hpp"
#include "certs/pem.hpp"

// The file is SQLite's (https://www.sqlite.org/fileformat.html): one page for the schema, and one for its one table.
// Loading SQLite for that would slow every launch.
namespace postern::certs {
namespace {

constexpr std::size_t largest_page = 65536;

// Each column is the PKCS #11 attribute of that number: class, token, private, label, issuer, serial number, value,
// certificate type, subject, id, trust for servers, and the certificate's SHA-1.
constexpr std::string_view nss_table =
    "CREATE TABLE nssPublic (id INTEGER PRIMARY KEY, a0, a1, a2, a3, a81, a82, a11, a80, a101, a102, ace536358, "
    "ace5363b4)";
constexpr std::size_t class_certificate = 1;
constexpr std::size_t class_trust = 0xce534353;
constexpr std::size_t trusted_delegator = 0xce534352;

struct SqliteValue {
    std::size_t type = 0;  // null
    std::string bytes;
};

SqliteValue sqlite_blob(std::string_view bytes) {
    return {12 + 2 * bytes.size(), std::string(bytes)};
}

SqliteValue sqlite_text(std::string_view text) {
    return {13 + 2 * text.size(), std::string(text)};
}

std::string big_endian_bytes(std::size_t number, std::size_t size) {
    std::string bytes;
    while (size-- > 0) bytes += static_cast<char>(number >> (8 * size));
    return bytes;
}

SqliteValue nss_number(std::size_t number, std::size_t size = 4) {
    return sqlite_blob(big_endian_bytes(number, size));
}

std::string sqlite_varint(std::size_t number) {
    std::string bytes(1, static_cast<char>(number & 0x7fU));
    while ((number >>= 7U) != 0) bytes.insert(0, 1, static_cast<char>(number | 0x80U));
    return bytes;
}

std::string sqlite_row(std::size_t id, const std::vector<SqliteValue>& values) {
    std::string types;
    std::string body;
    for (const auto& value : values) {
        types += sqlite_varint(value.type);
        body += value.bytes;
    }
    const auto record = sqlite_varint(types.size() + 1) + types + body;
    return sqlite_varint(record.size()) + sqlite_varint(id) + record;
}

// A leaf of a table: after `head`, its own header and the places of the rows, which fill the page from its end.
std::string sqlite_page(std::string head, const std::vector<std::string>& rows, std::size_t page_size) {
    std::string places;
    std::string content;
    for (const auto& row : rows) {
        content.insert(0, row);
        places += big_endian_bytes(page_size - content.size(), 2);
    }
    head += big_endian_bytes(0x0d0000, 3) + big_endian_bytes(rows.size(), 2) +
            big_endian_bytes(page_size - content.size(), 2) + '\0' + places;
    head.resize(page_size - content.size());
    return head + content;
}

std::string sqlite_header(std::size_t page_size) {
    auto header = std::string("SQLite format 3") + '\0';
    header += big_endian_bytes(page_size == largest_page ? 1 : page_size, 2) + big_endian_bytes(0x010100402020, 6);
    // Changes, pages, two of the free list, schema's version and format, cache size, vacuum, and UTF-8.
    for (const std::size_t field : {1U, 2U, 0U, 0U, 1U, 4U, 0U, 0U, 1U}) header += big_endian_bytes(field, 4);
    header.resize(100);
    return header;
}

}  // namespace

std::optional<std::string> nss_store_of(std::span<const std::string> authorities) {
    std::vector<std::string> rows;
    std::size_t size = 1024;  // room for the schema, and for the headers
    for (const auto& der : authorities) {
        const auto names = names_of(der);
        if (!names) throw Error("an authority's certificate is damaged");
        const auto add = [&](std::size_t kind, std::initializer_list<SqliteValue> rest) {
            const auto label = "postern-" + std::to_string(rows.size());
            std::vector values{
                SqliteValue(),      nss_number(kind),           nss_number(1, 1),          nss_number(0, 1),
                sqlite_blob(label), sqlite_blob(names->issuer), sqlite_blob(names->serial)};
            values.insert(values.end(), rest);
            rows.push_back(sqlite_row(rows.size() + 1, values));
            size += rows.back().size() + 2;
        };
        const auto digest = sqlite_blob(sha1(der));
        add(class_certificate, {sqlite_blob(der), nss_number(0), sqlite_blob(names->subject), digest});
        add(class_trust, {{}, {}, {}, {}, nss_number(trusted_delegator), digest});
    }
    const auto page_size = std::bit_ceil(size);
    if (rows.empty() || page_size > largest_page) return std::nullopt;
    const auto name = sqlite_text("nssPublic");
    const SqliteValue second_page{1, "\2"};
    const auto schema = sqlite_row(1, {sqlite_text("table"), name, name, second_page, sqlite_text(nss_table)});
    return sqlite_page(sqlite_header(page_size), {schema}, page_size) + sqlite_page({}, rows, page_size);
}

}  // namespace postern::certs
