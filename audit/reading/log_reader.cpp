#include "audit/reading/log_reader.hpp"

#include <fmt/core.h>

#include "audit/format.hpp"
#include "base/byte_order_mark.hpp"
#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"

namespace postern::audit {
namespace {

// Inside a string the quotes would be escaped, so nobody can plant this in a path or a command.
constexpr std::string_view line_opening = R"({"time":)";

// Editors put a byte order mark before a line, and journalctl, docker and kubectl a time or a name. Those three also
// mix in a gateway's stderr, of which nothing is left.
std::string_view without_prefix(std::string_view line) {
    const auto prefix = line.substr(0, line.find('{'));
    if (prefix.find('\0') != std::string_view::npos) return line;  // what a crash leaves of lost lines
    if (prefix.find("postern:") != std::string_view::npos || line == byte_order_mark) return {};
    return line.substr(prefix.size()).starts_with(line_opening) ? line.substr(prefix.size()) : line;
}

}  // namespace

LogReader::LogReader(std::string name, std::function<void(const AuditEntry&)> take)
    : name_(std::move(name)), take_(std::move(take)) {}

void LogReader::read(std::string_view piece) {
    for (auto end = piece.find('\n'); end != std::string_view::npos; end = piece.find('\n')) {
        end_line(piece.substr(0, end));
        piece.remove_prefix(end + 1);
    }
    hold(piece);
}

std::optional<std::string> LogReader::finish() {
    const auto skipped_before = skipped_;
    if (!unfinished_.empty()) end_line({});
    const bool torn = skipped_ > skipped_before;
    if (skipped_ == 0) return std::nullopt;
    if (!looks_like_log_) {
        throw NotAnAuditLog(
            fmt::format("{} is not an audit log: that is one JSON object a line, in UTF-8, not compressed", name_));
    }
    if (torn && skipped_ == 1) return fmt::format("{}: skipped the last line, which is torn (cut short)", name_);
    return fmt::format("{}: skipped {} damaged line{}, starting with line {}{}", name_, skipped_,
                       skipped_ == 1 ? "" : "s", first_skipped_, torn ? "; the last line is torn (cut short)" : "");
}

void LogReader::hold(std::string_view part) {
    unfinished_ += part.substr(0, limits::audit_line_bytes - unfinished_.size());
}

void LogReader::end_line(std::string_view last_part) {
    if (!unfinished_.empty()) hold(last_part);
    const auto line = without_prefix(trimmed(unfinished_.empty() ? last_part : unfinished_));
    ++lines_;
    if (!line.empty() && !take_line(line)) {
        if (skipped_++ == 0) first_skipped_ = lines_;
        looks_like_log_ |= line_opening.starts_with(line) || (line.starts_with(line_opening) && !line.ends_with('}'));
        // Another run may have appended a whole line to a torn one.
        if (const auto at = line.rfind(line_opening); at != std::string_view::npos && at > 0)
            take_line(line.substr(at));
    }
    unfinished_.clear();
}

bool LogReader::take_line(std::string_view line) {
    const auto entry = parser_.parse(line);
    if (!entry) return false;
    if (entry->version > audit_format_version) {
        throw Error(fmt::format("{}:{} has format version {}, and this postern knows only {}: upgrade it", name_,
                                lines_, entry->version, audit_format_version));
    }
    looks_like_log_ = true;
    take_(*entry);
    return true;
}

}  // namespace postern::audit
