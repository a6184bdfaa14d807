#include "certs/pem.hpp"

#include "base/base64.hpp"
#include "base/text.hpp"
#include "certs/der.hpp"

namespace postern::certs {
namespace {

constexpr std::string_view dashes = "-----";
constexpr std::string_view certificate_label = "CERTIFICATE-----";  // also ends OpenSSL's TRUSTED CERTIFICATE

}  // namespace

std::string certificate_pem(std::string_view der) {
    constexpr std::size_t bytes_a_line = 48;
    std::string pem = "-----BEGIN CERTIFICATE-----\n";
    for (std::size_t at = 0; at < der.size(); at += bytes_a_line) {
        pem += base64_encode(der.substr(at, bytes_a_line)) + '\n';
    }
    return pem + "-----END CERTIFICATE-----\n";
}

std::vector<std::string_view> certificate_blocks(std::string_view pem) {
    constexpr std::string_view begin = "-----BEGIN ";
    std::vector<std::string_view> blocks;
    for (auto start = pem.find(begin); start != std::string_view::npos; start = pem.find(begin, start + 1)) {
        const auto label_end = pem.find(dashes, start + begin.size());
        if (label_end == std::string_view::npos) break;
        const auto label = pem.substr(start + begin.size(), label_end + dashes.size() - start - begin.size());
        if (!label.ends_with(certificate_label)) continue;
        const auto end_line = std::string("-----END ").append(label);
        const auto end = pem.find(dashes, label_end + dashes.size());
        if (end != std::string_view::npos && pem.substr(end).starts_with(end_line)) {
            blocks.push_back(pem.substr(start, end + end_line.size() - start));
        }
    }
    return blocks;
}

std::string only_certificates(std::string_view pem) {
    std::string certificates;
    for (const auto block : certificate_blocks(pem)) certificates.append(block) += '\n';
    return certificates;
}

std::string block_der(std::string_view block) {
    block.remove_prefix(block.find(certificate_label) + certificate_label.size());
    std::string text;
    for (const auto line : split_list(block.substr(0, block.find(dashes)), '\n')) text += line;
    return base64_decode(text).value_or("");
}

std::optional<CertificateNames> names_of(std::string_view certificate_der) {
    auto fields = der::values_in(certificate_der);
    for (int depth = 0; depth < 2 && !fields.empty(); ++depth) fields = der::values_in(fields.front().content);
    // RFC 5280, 4.1: an optional version, then serial number, algorithm, issuer, validity and subject.
    const std::size_t index = !fields.empty() && fields.front().is_context_specific ? 5 : 4;
    if (index >= fields.size()) return std::nullopt;
    return CertificateNames{fields[index - 4].whole, fields[index - 2].whole, fields[index].whole};
}

std::optional<std::string_view> subject_of(std::string_view certificate_der) {
    const auto names = names_of(certificate_der);
    return names ? std::optional(names->subject) : std::nullopt;
}

}  // namespace postern::certs
