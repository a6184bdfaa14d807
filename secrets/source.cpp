#include "secrets/source.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>

#include "base/byte_order_mark.hpp"
#include "base/error.hpp"
#include "base/fd.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "secrets/aws_keys.hpp"
#include "secrets/file_pattern.hpp"
#include "secrets/source_command.hpp"
#include "secrets/variables.hpp"

namespace postern::secrets {
namespace {

masking::SecretText read_variable(const std::string& name, const SourcePlaces& places) {
    auto value = value_in_environment(name);
    if (!value) value = value_in_dotenv(name, places);
    if (!value) {
        throw Error(fmt::format("${} is not set{}. Set it, or say in a policy file where it comes `from:`", name,
                                places.has_workspace ? ", nor in .env" : ""));
    }
    return *value;
}

// A pipe, such as a password manager's, gets as long as a command.
void await_secret_bytes(int file, std::chrono::steady_clock::time_point deadline, const std::stop_token& stop,
                        const std::string& what) {
    constexpr int step_ms = 100;
    for (pollfd readable{file, POLLIN, 0}; !stop.stop_requested() && std::chrono::steady_clock::now() < deadline;) {
        if (checked(TEMP_FAILURE_RETRY(::poll(&readable, 1, step_ms)), what) > 0) return;
    }
    throw Error(fmt::format("{}: it has not ended after {} s", what, limits::secret_command_time.count()));
}

// Into its final place, so that no copy is left unwiped.
masking::SecretText read_secret_file(const std::filesystem::path& path, std::size_t most, const std::stop_token& stop) {
    const std::string what = fmt::format("cannot read {}", path.native());
    const Fd file(checked(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK), what));
    std::error_code no_size;  // as for a pipe
    const std::uintmax_t size =
        std::filesystem::is_regular_file(path, no_size) ? std::filesystem::file_size(path, no_size) : 0;
    std::string content(std::min<std::uintmax_t>(std::max<std::uintmax_t>(size, limits::longest_secret), most) + 4,
                        '\0');
    std::size_t filled = 0;
    const auto deadline = std::chrono::steady_clock::now() + limits::secret_command_time;
    for (ssize_t count = -1; count != 0 && filled < content.size();) {
        await_secret_bytes(file.get(), deadline, stop, what);
        count = ::read(file.get(), &content[filled], content.size() - filled);
        if (count >= 0 || errno != EAGAIN) filled += checked(count, what);
    }
    const bool is_too_large = filled == content.size();
    content.resize(filled);
    masking::SecretText text(std::move(content));
    if (is_too_large) throw Error(fmt::format("{} is too large to hold a secret", path.native()));
    if (text.reveal().starts_with("\xff\xfe") || text.reveal().starts_with("\xfe\xff")) {
        throw Error(fmt::format("{} is in UTF-16. Save it as UTF-8", path.native()));
    }
    return text;
}

// Without what editors and shells add around it. No header could carry blanks at a value's ends.
masking::SecretText bare_value(const masking::SecretText& text) {
    return masking::SecretText(std::string(trimmed(without_byte_order_mark(text.reveal()))));
}

bool is_url(std::string_view value) {
    const std::size_t scheme_end = value.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789+");
    return scheme_end != std::string_view::npos && value.substr(scheme_end).starts_with("://");
}

}  // namespace

SecretSource::SecretSource(const policy::SecretSpec& spec, SourcePlaces places)
    : spec_(std::make_shared<policy::SecretSpec>(spec)), places_(std::move(places)) {}

SourceReading SecretSource::read(const std::stop_token& stop) const {
    try {
        if (takes_aws_profile(*spec_, places_)) return {aws_profile_keys(spec_, places_, stop)};
        const masking::SecretText text = read_text(stop);
        if (std::holds_alternative<policy::FromMaskedFile>(spec_->from))
            return {secrets_in_file(spec_, text.reveal()), text};
        const masking::SecretText value = bare_value(text);
        if (spec_->sign == policy::Signing::aws_sigv4) return {aws_keys(spec_, value, places_)};
        if (spec_->places.empty() && is_url(value.reveal())) {
            throw Error(
                "its value is a URL, and no client could connect to its placeholder. Make only the token in it a "
                "secret, with `in: [path]` if it stands in the path");
        }
        const auto role = spec_->token_url ? masking::SecretRole::grant : masking::SecretRole::token;
        return {{masking::Secret{spec_, spec_->name, spec_->name, role, value}}};
    } catch (const Error& error) {
        throw Error(fmt::format("secret {}: {}", spec_->name, error.what()));
    }
}

masking::SecretText SecretSource::read_text(const std::stop_token& stop) const {
    if (const auto* variable = std::get_if<policy::FromVariable>(&spec_->from))
        return read_variable(variable->name, places_);
    if (const auto* command = std::get_if<policy::FromCommand>(&spec_->from))
        return run_source_command(*command, places_.writable, stop);
    real_file();
    const auto* masked = std::get_if<policy::FromMaskedFile>(&spec_->from);
    const bool is_key_file = masked && !masked->has_copy;
    try {
        return read_secret_file(policy::file_of(spec_->from),
                                is_key_file ? limits::key_in_file_bytes : limits::secret_file_bytes, stop);
    } catch (const Error&) {
        if (!is_key_file) throw;
        return masking::SecretText("");  // such settings need not have a key, and their filter names what is wrong
    }
}

// A link planted by a fenced command must not have another file of the user's sent to the secret's hosts.
std::filesystem::path SecretSource::real_file() const {
    return places_.writable.resolve_unless_redirected(policy::file_of(spec_->from));
}

}  // namespace postern::secrets
