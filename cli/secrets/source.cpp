#include "cli/secrets/source.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <cstdlib>

#include "base/byte_order_mark.hpp"
#include "base/error.hpp"
#include "base/fd.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "cli/secrets/aws_keys.hpp"
#include "cli/secrets/file_pattern.hpp"
#include "cli/secrets/source_command.hpp"

namespace postern {
namespace {

SecretText read_variable(const std::string& name) {
    const char* const value = std::getenv(name.c_str());
    if (!value)
        throw Error(fmt::format("${} is not set. Set it, or say in a policy file where it comes `from:`", name));
    return SecretText(value);
}

// Into its final place, so that no copy is left unwiped.
SecretText read_secret_file(const std::filesystem::path& path) {
    const std::string what = fmt::format("cannot read {}", path.native());
    const Fd file(checked(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY), what));
    std::error_code no_size;  // as for a pipe
    const std::uintmax_t size =
        std::filesystem::is_regular_file(path, no_size) ? std::filesystem::file_size(path, no_size) : 0;
    std::string content(
        std::min<std::uintmax_t>(std::max<std::uintmax_t>(size, limits::longest_secret), limits::secret_file_bytes) + 4,
        '\0');
    std::size_t filled = 0;
    while (const auto count =
               checked(TEMP_FAILURE_RETRY(::read(file.get(), &content[filled], content.size() - filled)), what)) {
        filled += count;
    }
    const bool is_too_large = filled == content.size();
    content.resize(filled);
    SecretText text(std::move(content));
    if (is_too_large) throw Error(fmt::format("{} is too large to hold a secret", path.native()));
    if (text.reveal().starts_with("\xff\xfe") || text.reveal().starts_with("\xfe\xff")) {
        throw Error(fmt::format("{} is in UTF-16. Save it as UTF-8", path.native()));
    }
    return text;
}

// Without what editors and shells add around it. No header could carry blanks at a value's ends.
SecretText bare_value(const SecretText& text) {
    return SecretText(std::string(trimmed(without_byte_order_mark(text.reveal()))));
}

bool is_url(std::string_view value) {
    const std::size_t scheme_end = value.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789+");
    return scheme_end != std::string_view::npos && value.substr(scheme_end).starts_with("://");
}

}  // namespace

SecretSource::SecretSource(const SecretSpec& spec, WritablePlaces places)
    : spec_(std::make_shared<SecretSpec>(spec)), places_(std::move(places)) {}

SourceReading SecretSource::read(const std::stop_token& stop) const {
    try {
        const SecretText text = read_text(stop);
        if (std::holds_alternative<FromMaskedFile>(spec_->from)) return {secrets_in_file(spec_, text.reveal()), text};
        const SecretText value = bare_value(text);
        if (spec_->sign == Signing::aws_sigv4) return {aws_keys(spec_, value)};
        if (spec_->places.empty() && is_url(value.reveal())) {
            throw Error(
                "its value is a URL, and no client could connect to its placeholder. Make only the token in it a "
                "secret, with `in: [path]` if it stands in the path");
        }
        return {{Secret{spec_, spec_->name, spec_->name, SecretRole::token, value}}};
    } catch (const Error& error) {
        throw Error(fmt::format("secret {}: {}", spec_->name, error.what()));
    }
}

SecretText SecretSource::read_text(const std::stop_token& stop) const {
    if (const auto* variable = std::get_if<FromVariable>(&spec_->from)) return read_variable(variable->name);
    if (const auto* command = std::get_if<FromCommand>(&spec_->from))
        return run_source_command(*command, places_, stop);
    const auto* file = std::get_if<FromFile>(&spec_->from);
    const auto& path = file ? file->path : std::get<FromMaskedFile>(spec_->from).path;
    // A link planted by a fenced command must not have another file of the user's sent to the secret's hosts.
    places_.resolve_unless_redirected(path);
    return read_secret_file(path);
}

}  // namespace postern
