#include "secrets/formats/format.hpp"

#include <algorithm>
#include <array>

#include "base/byte_order_mark.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "secrets/formats/shell.hpp"

namespace postern::secrets {
namespace {

struct NamedFormat {
    std::string_view end;  // of the path, in lower case
    Format format;
};

// clang-format off
constexpr auto named_formats = std::to_array<NamedFormat>({
    {".json", Format::json}, {".jsonc", Format::json},
    {".toml", Format::toml}, {"cargo/config", Format::toml}, {"cargo/credentials", Format::toml},
    {".yaml", Format::yaml}, {".yml", Format::yaml}, {"condarc", Format::yaml}, {"mambarc", Format::yaml},
    {"gemrc", Format::yaml}, {"kube/config", Format::yaml}, {"bundle/config", Format::yaml},
    {".xml", Format::xml}, {"nuget.config", Format::xml},
    {".fish", Format::fish},
    {".sh", Format::shell}, {".bash", Format::shell}, {".zsh", Format::shell}, {"profile", Format::shell},
    {"shrc", Format::shell}, {"zshenv", Format::shell}, {"login", Format::shell}, {"logout", Format::shell},
    {"aliases", Format::shell}, {".envrc", Format::shell},
    {".env", Format::dotenv}, {".dev.vars", Format::dotenv}, {"/etc/environment", Format::dotenv},
    {"gitconfig", Format::git_config}, {"git/config", Format::git_config}, {"config.worktree", Format::git_config},
    {"netrc", Format::netrc}, {"pgpass", Format::pgpass},
    {"vimrc", Format::code}, {".vim", Format::code}, {".lua", Format::code}, {".el", Format::code},
    {".emacs", Format::code}, {".gradle", Format::code}, {".kts", Format::code}, {".py", Format::code},
    {".rb", Format::code}, {".js", Format::code}, {".ts", Format::code}, {".md", Format::code}});
// clang-format on

}  // namespace

bool is_json_text(std::string_view text) {
    text = trimmed(without_byte_order_mark(text));
    return text.starts_with('{') || (text.starts_with('[') && trimmed(text.substr(1)).starts_with('{'));
}

Format format_of(std::string_view path, std::string_view text) {
    const auto lower = lowered(path);
    const auto* const named =
        std::ranges::find_if(named_formats, [&](const NamedFormat& each) { return lower.ends_with(each.end); });
    const bool is_doubtful = named == named_formats.end() || named->end == "login";
    if (is_doubtful && is_json_text(text)) return Format::json;
    if (named != named_formats.end()) return named->format;
    if (lower.substr(lower.rfind('/') + 1).starts_with(".env")) return Format::dotenv;
    if (lower.find("rc.d/") != std::string::npos) return Format::shell;
    if (lower.find(".git/") != std::string::npos) return Format::git_config;
    return trimmed(without_byte_order_mark(text)).starts_with('<') ? Format::xml : Format::ini;
}

Settings read_settings(Format format, std::string_view text) {
    if (text.find('\0') != std::string_view::npos) throw Error("it is in UTF-16, or no text");
    text = without_byte_order_mark(text);
    switch (format) {
        case Format::shell:
        case Format::fish:
            return read_shell(text, format == Format::fish ? Shell::fish : Shell::posix);
        case Format::dotenv:
            return read_dotenv(text);
        case Format::ini:
        case Format::git_config:
            return read_ini(text);
        case Format::netrc:
            return read_netrc(text);
        case Format::pgpass:
            return read_pgpass(text);
        case Format::json:
            return read_json(text);
        case Format::toml:
            return read_toml(text);
        case Format::yaml:
            return read_yaml(text);
        case Format::xml:
            return read_xml(text);
        case Format::code:
            break;
    }
    return {};
}

}  // namespace postern::secrets
