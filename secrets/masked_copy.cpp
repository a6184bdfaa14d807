#include "secrets/masked_copy.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/credentials/url_login.hpp"
#include "base/random.hpp"
#include "base/token_free.hpp"
#include "launcher/plan/layout.hpp"
#include "proxy/masking/vault/token_shape.hpp"
#include "secrets/file_pattern.hpp"

namespace postern::secrets {
namespace {

// How the names of settings that hold a credential end.
constexpr std::string_view credential_endings =
    R"((?i:token|password|passphrase|(?:_|\b)pass|secret|key|key-data|auth))";

// host:port:database:user:password
constexpr std::string_view pgpass_line = R"(^(?:[^:\\\n]|\\.)+:(?:\d+|\*):(?:(?:[^:\\\n]|\\.)*:){2}([^\r\n]+))";

// Strings in JSON, or values in INI, TOML, YAML, a netrc or a pgpass. And the logins of URLs.
std::vector<std::string_view> credentials_in(std::string_view content) {
    constexpr std::string_view in_quotes = R"((?:[^"\\\n]|\\.)+)";
    const std::string pattern =
        is_json_text(content)
            ? fmt::format(R"re((?:{}|"access|"refresh)"\s*:\s*"({})")re", credential_endings, in_quotes)
            : fmt::format(R"re((?:{}["']?[ \t]*[:=][ \t]*|(?:^|\s)password\s+)("{}"|'[^'\n]+'|\S+))re",
                          credential_endings, in_quotes);
    std::vector<std::string_view> values;
    if (!is_json_text(content)) values = first_groups(std::string(pgpass_line), content);
    std::ranges::copy(first_groups(pattern, content), std::back_inserter(values));
    for (const auto login : find_url_logins(content)) {
        if (login.find("${") == std::string_view::npos) values.push_back(login.substr(0, login.size() - 1));
    }
    return values;
}

// They keep their shape, so that the file's reader still takes it, and stand for nothing.
void garble_other_credentials(std::string_view content, std::string& copy) {
    const std::string seed = random_bytes(32);
    for (const std::string_view value : credentials_in(content)) {
        const std::size_t at = value.data() - content.data();
        const bool is_masked = std::string_view(copy).substr(at, value.size()) != value;
        if (is_masked || is_variable_in_file(value) || value == "true" || value == "false") continue;
        std::string garbled = masking::placeholder_for(value, seed);
        std::ranges::replace_if(garbled, [](char c) { return c == '"' || c == '\\'; }, 'x');
        copy.replace(at, value.size(), garbled);
    }
}

// Of the lines of `copy`, keeps whole only those in which `masked` differs from `content`. All have one length.
std::string without_other_tokens(std::string_view content, std::string_view masked, std::string_view copy) {
    std::string kept;
    for (std::size_t at = 0; at < content.size();) {
        const std::size_t size = std::min(content.find_first_of("\r\n", at), content.size() - 1) + 1 - at;
        const std::string_view line = copy.substr(at, size);
        kept += masked.substr(at, size) == content.substr(at, size) ? without_tokens(line) : std::string(line);
        at += size;
    }
    return kept;
}

}  // namespace

std::string masked_copy(const std::filesystem::path& path, std::string_view content, const masking::Vault& vault,
                        const launcher::FilePlan& plan) {
    std::string masked = vault.mask(content);
    const bool is_hidden = plan.is_hidden(path);
    std::error_code ignored;
    if (!is_hidden && !plan.layout().stripped.contains(std::filesystem::canonical(path, ignored))) return masked;
    std::string copy = masked;
    if (is_hidden) garble_other_credentials(content, copy);
    // JSON does not survive the loss of a line.
    return is_json_text(content) ? copy : without_other_tokens(content, masked, copy);
}

}  // namespace postern::secrets
