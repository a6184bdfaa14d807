#include "secrets/logins/login_file.hpp"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <map>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/utc_time.hpp"
#include "proxy/masking/matching/encoding.hpp"
#include "proxy/masking/minting/token_form.hpp"
#include "secrets/formats/scanning.hpp"

namespace postern::secrets {
namespace {

constexpr auto login_tokens = std::to_array<std::string_view>({"accesstoken", "refreshtoken", "idtoken"});

// Tools' names for a token reply's fields. "expiry" stands for the time that its expires_in gives, and "issued" for
// the time from which that counts.
constexpr auto login_field_names = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"access", "accesstoken"},
    {"token", "accesstoken"},
    {"refresh", "refreshtoken"},
    {"scopes", "scope"},
    {"expires", "expiry"},
    {"expiresat", "expiry"},
    {"expireson", "expiry"},
    {"expirydate", "expiry"},
    {"expiration", "expiry"},
    {"tokenexpiry", "expiry"},
    {"refreshexpiresin", "refreshtokenexpiresin"},
    {"refreshexpiresat", "refreshtokenexpiresat"},
    {"created", "issued"},
    {"createdat", "issued"},
    {"issuedat", "issued"},
    {"iat", "issued"},
    {"obtainedat", "issued"},
    {"obtainmenttimestamp", "issued"},
    {"timestamp", "issued"},
    {"updatedat", "lastrefresh"},
    {"refreshedat", "lastrefresh"},
    {"consumersecret", "clientsecret"},
    {"appsecret", "clientsecret"},
});

std::chrono::sys_seconds this_second() {
    return std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
}

std::optional<std::int64_t> whole_number(std::string_view text) {
    std::int64_t number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    return error == std::errc() && number >= 0 && (end == text.end() || *end == '.') ? std::optional(number)
                                                                                     : std::nullopt;
}

// In seconds, this would be the year 5138.
constexpr std::int64_t least_milliseconds = 100'000'000'000;

std::optional<std::chrono::sys_seconds> time_in(std::string_view text) {
    const auto number = whole_number(text);
    if (!number) return parse_time(text);
    return std::chrono::sys_seconds(std::chrono::seconds(*number / (*number >= least_milliseconds ? 1000 : 1)));
}

// `time`, written as `model` is.
std::optional<std::string> time_like(std::string_view model, std::chrono::sys_seconds time) {
    const auto number = whole_number(model);
    if (number)
        return fmt::format("{}{}", time.time_since_epoch().count() * (*number >= least_milliseconds ? 1000 : 1),
                           model.find('.') == std::string_view::npos ? "" : ".0");
    return model.find('T') != std::string_view::npos ? std::optional(time_text(time)) : std::nullopt;
}

}  // namespace

LoginFile::LoginFile(std::string_view path, std::string_view text) : text_(text), format_(format_of(path, text)) {
    Settings settings;
    try {
        settings = read_settings(format_, text);
    } catch (const Error&) {
        return;
    }
    std::map<std::pair<std::string_view, std::string>, std::size_t> seen;
    for (const Setting& setting : settings) {
        auto name = masking::plain_field_name(setting.name);
        const auto* const known =
            std::ranges::find(login_field_names, name, [](const auto& each) { return each.first; });
        if (known != login_field_names.end()) name = known->second;
        // The items of a list of logins have one parent.
        const std::size_t earlier = name == "scope" ? 0 : seen[{setting.parent, name}]++;
        if (!setting.value.empty())
            fields_.push_back({std::move(name), fmt::format("{}#{}", setting.parent, earlier), setting.value});
    }
    join_only_login();
}

// Tools keep a login's times, and its client's secret, in other parts of the file too.
void LoginFile::join_only_login() {
    if (std::ranges::count(fields_, "refreshtoken", &Field::name) != 1) return;
    const auto group = std::ranges::find(fields_, "refreshtoken", &Field::name)->group;
    for (Field& field : fields_) {
        const bool is_outermost = field.group == "#0";
        const bool is_clients =
            field.name == "clientsecret" && std::ranges::count(fields_, field.name, &Field::name) == 1;
        const bool is_time = field.name == "issued" || field.name == "expiry";
        if (((is_outermost && is_time) || is_clients) && !value_of(group, field.name)) field.group = group;
    }
}

const LoginFile::Field* LoginFile::field_at(std::string_view part) const {
    const auto found = std::ranges::find_if(fields_, [&](const Field& field) {
        return field.value.data() <= part.data() && part.data() < field.value.data() + field.value.size();
    });
    return found == fields_.end() ? nullptr : &*found;
}

std::optional<std::string> LoginFile::value_of(std::string_view group, std::string_view name) const {
    std::optional<std::string> words;
    for (const Field& field : fields_) {
        if (field.group != group || field.name != name) continue;
        std::string value(field.value);
        if (format_ == Format::json) value = boost::json::parse(fmt::format("\"{}\"", value)).as_string();
        words = words ? fmt::format("{} {}", *words, value) : value;
    }
    return words;
}

std::optional<std::chrono::sys_seconds> LoginFile::expiry_of(std::string_view group) const {
    if (const auto expiry = value_of(group, "expiry")) return time_in(*expiry);
    const auto issued = time_in(value_of(group, "issued").value_or(""));
    const auto life = whole_number(value_of(group, "expiresin").value_or(""));
    if (!issued || !life || *life >= least_milliseconds) return std::nullopt;
    return *issued + std::chrono::seconds(*life);
}

std::optional<std::string> LoginFile::renewed_value(const Field& field, const masking::TokenReply& reply) const {
    if (std::ranges::count(login_tokens, field.name) > 0) {
        const auto token = reply.find(field.name).value_or("");
        if (token.empty() || printable(token) != token) return std::nullopt;
        return format_ == Format::json ? masking::json_escaped(token) : std::string(token);
    }
    // Without a lifetime beside it, such a time may as well be the account's.
    if (field.name == "lastrefresh" || (field.name == "issued" && value_of(field.group, "expiresin")))
        return time_like(field.value, this_second());
    auto seconds = reply.find("expiresin");
    if (field.name.starts_with("refreshtoken"))
        seconds = reply.find(reply.find("refreshexpiresin") ? "refreshexpiresin" : "refreshtokenexpiresin");
    const auto life = whole_number(seconds.value_or(""));
    if (!life || *life >= least_milliseconds) return std::nullopt;
    if (field.name == "expiresin" || field.name == "refreshtokenexpiresin") return std::to_string(*life);
    if (field.name != "expiry" && field.name != "refreshtokenexpiresat") return std::nullopt;
    return time_like(field.value, this_second() + std::chrono::seconds(*life));
}

std::string LoginFile::renewed(std::string_view group, const masking::TokenReply& reply) const {
    std::string text(text_);
    for (std::size_t index = fields_.size(); index-- > 0;) {
        const Field& field = fields_[index];
        const bool is_its = field.group == group || (field.name == "lastrefresh" && field.group == "#0");
        const auto value = is_its ? renewed_value(field, reply) : std::nullopt;
        if (value) text.replace(offset_in(text_, field.value), field.value.size(), *value);
    }
    return text;
}

std::string LoginFile::as_token_reply(std::string_view group) const {
    constexpr std::chrono::seconds assumed_life{600};
    boost::json::object reply{{"token_type", "Bearer"}};
    for (const std::string_view name : {"access_token", "refresh_token", "id_token", "scope"})
        if (const auto value = value_of(group, masking::plain_field_name(name))) reply[name] = *value;
    const auto expiry = expiry_of(group);
    if (value_of(group, "issued")) reply["created_at"] = this_second().time_since_epoch().count();
    reply["expires_in"] = (expiry ? *expiry - this_second() : assumed_life).count();
    return serialize(reply);
}

}  // namespace postern::secrets
