#include "audit/reading/entry.hpp"

#include <boost/json/monotonic_resource.hpp>
#include <boost/json/parser.hpp>

#include <algorithm>
#include <array>

#include "audit/caller.hpp"
#include "base/abridged.hpp"
#include "base/shell_words.hpp"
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

// The command is cut short so that its folder and parents, which say more, are never pushed out.
std::string read_process_text(const json::object& process) {
    constexpr std::size_t longest_command = 160;
    std::vector<std::string> words;
    std::vector<std::string> parents;
    if (const auto* command = process.if_contains("command")) read_texts(*command, words);
    if (const auto* list = process.if_contains("parents")) read_texts(*list, parents);
    for (auto& parent : parents) parent = abridged(parent, longest_command);
    const auto* cwd = process.if_contains("cwd");
    return process_text(abridged(shell_line(words), longest_command), cwd ? text_or_empty(*cwd) : "", parents);
}

void read_member(std::string_view key, const json::value& value, AuditEntry& entry) {
    using Text = std::pair<std::string_view, std::string_view AuditEntry::*>;
    static constexpr auto texts = std::to_array<Text>({
        {"run", &AuditEntry::run},
        {"event", &AuditEntry::event},
        {"subject", &AuditEntry::subject},
        {"host", &AuditEntry::host},
        {"path", &AuditEntry::path},
        {"reason", &AuditEntry::reason},
        {"fix", &AuditEntry::fix},
        {"file", &AuditEntry::file},
        {"error", &AuditEntry::error},
        {"cause", &AuditEntry::cause},
        {"parent", &AuditEntry::parent},
        {"access", &AuditEntry::access},
        {"setting", &AuditEntry::setting},
    });
    if (value.is_string()) {
        const auto* text = std::ranges::find(texts, key, &Text::first);
        if (text != texts.end()) entry.*text->second = text_or_empty(value);
        return;
    }
    if (key == "process" && value.is_object()) entry.process = read_process_text(value.get_object());
    if (key == "credential") entry.credential = value == true;
    if (key == "routine") entry.routine = value == true;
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
