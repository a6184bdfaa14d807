#include <fmt/core.h>

#include <array>
#include <cstdlib>
#include <optional>

#include "base/bytes.hpp"
#include "base/error.hpp"
#include "secrets/settings/filter.hpp"

namespace {

using namespace postern;
using secrets::Format;

// How a password is written: what stands before and after it, and the characters that would need an escape.
struct Spelling {
    Format format;
    std::string_view before;
    std::string_view after;
    std::string_view special;
};

constexpr auto spellings = std::to_array<Spelling>({
    {Format::shell, "export DB_PASSWORD='", "'\n", "'"},
    {Format::fish, "set -gx DB_PASSWORD '", "'\n", "'\\"},
    {Format::dotenv, "DB_PASSWORD=\"", "\"\n", "\"\\{"},
    {Format::ini, "nexusPass=", "\n", "\r\n{"},
    {Format::git_config, "[a]\n\tpassword = ", "\n", "\r\n{"},
    {Format::netrc, "machine a password ", "\n", " \t\r\n{"},
    {Format::pgpass, "a:1:b:c:", "\n", "\r\n{"},
    {Format::json, R"({"a": [{"apiKey": ")", "\"}]}", "\"\\{"},
    {Format::toml, "[a]\ntoken = '''", "'''\n", "'{"},
    {Format::yaml, "a:\n  npmAuthToken: >-\n    ", "\n", "\r\n{"},
    {Format::xml, "<a><password>\n", "\n</password></a>", "<{"},
});

// Nothing if the file would be hidden. A copy must parse as its original did.
std::optional<std::string> checked_copy(Format format, std::string_view text) {
    secrets::Settings settings;
    try {
        settings = secrets::read_settings(format, text);
    } catch (const Error&) {
        return std::nullopt;
    }
    auto copy = secrets::SettingsFilter().copy_of(text, format, settings);
    if (format != Format::git_config && copy.size() != text.size()) std::abort();
    secrets::read_settings(format, copy);
    return copy;
}

}  // namespace

// The first byte picks the format. The rest is a file with a token planted in it, and then a part of a password.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    if (size < 2) return 0;
    const Spelling& spelling = spellings.at(static_cast<unsigned char>(data[0] - 'a') % spellings.size());
    std::string text(as_text({data + 2, size - 2}));
    checked_copy(spelling.format, text);

    constexpr std::string_view planted = "Yp70nJv6Ks1Ws5Am9Jb4Uc8";
    if (text.find(planted) != std::string::npos) return 0;
    const auto survives = [&](const std::string& file) {
        return checked_copy(spelling.format, file).value_or("").find(planted) != std::string::npos;
    };
    if (survives(std::string(text).insert(text.size() * data[1] / 255, fmt::format(" ghp_{} ", planted)))) std::abort();

    std::erase_if(text, [&](char letter) { return spelling.special.find(letter) != std::string_view::npos; });
    if (survives(fmt::format("{}p{}{}{}", spelling.before, text, planted, spelling.after))) std::abort();
    return 0;
}
