#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace postern::certs {

std::string certificate_pem(std::string_view der);

// The certificate blocks of a file, from BEGIN line to END line. Comments and keys are left out.
std::vector<std::string_view> certificate_blocks(std::string_view pem);

// The same blocks, as a file that any other can be appended to.
std::string only_certificates(std::string_view pem);

// Empty if the block is damaged.
std::string block_der(std::string_view block);

// Each in DER.
struct CertificateNames {
    std::string_view serial;
    std::string_view issuer;
    std::string_view subject;
};

// Found without parsing the rest.
std::optional<CertificateNames> names_of(std::string_view certificate_der);
std::optional<std::string_view> subject_of(std::string_view certificate_der);

}  // namespace postern::certs
