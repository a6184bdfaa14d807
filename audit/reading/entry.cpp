#include "audit/reading/entry.hpp"

#include <boost/json/monotonic_resource.hpp>
#include <boost/json/parser.hpp>

#include <algorithm>
#include <array>

#include "base/utc_time.hpp"

namespace postern::audit {
namespace {

namespace json = boost::json;

std::string_view text_or_empty(const json::value& value) {
    return value.is_string() ? std::string_view(value.get_string()) : std::string_view();
}

template <typename Number>
Number number_or_zero(const json::value& value) {
    boost::system::error_code error;
    const auto number = value.to_number<Number>(error);
    return error ? 0 : number;
}

template <typename Text>
void read_texts(const json::value& value, std::vector<Text>& texts) {
    if (!value.is_array()) return;
    for (const auto& item : value.get_array()) texts.emplace_back(text_or_empty(item));
}

void read_member(std::string_view key, const json::value& value, AuditEntry& entry) {
    if (key == "run") entry.run = text_or_empty(value);
    if (key == "event") entry.event = text_or_empty(value);
    if (key == "subject") entry.subject = text_or_empty(value);
    if (key == "host") entry.host = text_or_empty(value);
    if (key == "reason") entry.reason = text_or_empty(value);
    if (key == "fix") entry.fix = text_or_empty(value);
    if (key == "file") entry.file = text_or_empty(value);
    if (key == "error") entry.error = text_or_empty(value);
    if (key == "approved") entry.approved = value == true;
    if (key == "unconfined") entry.unconfined = value == true;
    if (key == "port") entry.port = number_or_zero<std::uint16_t>(value);
    if (key == "bytes_up") entry.bytes_up = number_or_zero<std::uint64_t>(value);
    if (key == "bytes_down") entry.bytes_down = number_or_zero<std::uint64_t>(value);
    if (key == "count") entry.count = std::max<std::uint64_t>(number_or_zero<std::uint64_t>(value), 1);
    if (key == "version") entry.version = number_or_zero<std::uint64_t>(value);
    if (key == "exit_code" && value.is_number()) entry.exit_code = number_or_zero<std::uint64_t>(value);
    if (key == "secrets") read_texts(value, entry.secrets);
    if (key == "hosts") read_texts(value, entry.hosts);
    if (key == "write") read_texts(value, entry.write);
    if (key == "command") read_texts(value, entry.command);
}

}  // namespace

struct EntryParser::State {
    std::array<unsigned char, 8192> room{};  // an ordinary line needs no allocation
    json::monotonic_resource memory{room.data(), room.size()};
    json::parser parser;
    std::optional<json::value> line;
};

EntryParser::EntryParser() : state_(std::make_unique<State>()) {}

EntryParser::~EntryParser() = default;

std::optional<AuditEntry> EntryParser::parse(std::string_view line) {
    state_->line.reset();
    state_->parser.reset(&state_->memory);
    state_->memory.release();
    boost::system::error_code error;
    state_->parser.write(line, error);
    if (error) return std::nullopt;
    const auto* members = state_->line.emplace(state_->parser.release()).if_object();
    if (!members) return std::nullopt;

    AuditEntry entry;
    for (const auto& member : *members) read_member(member.key(), member.value(), entry);
    const auto* stamp = members->if_contains("time");
    const auto time = stamp ? parse_time(text_or_empty(*stamp)) : std::nullopt;
    if (!time || entry.run.empty() || entry.event.empty()) return std::nullopt;
    entry.time = *time;
    return entry;
}

}  // namespace postern::audit
