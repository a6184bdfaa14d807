#include <algorithm>
#include <cstdlib>

#include "audit/reading/log_reader.hpp"
#include "audit/reading/summary_json.hpp"
#include "audit/reading/summary_markdown.hpp"
#include "audit/reading/summary_page.hpp"
#include "audit/reading/summary_text.hpp"
#include "base/bytes.hpp"
#include "base/error.hpp"

namespace postern {
namespace {

audit::Summary summary_in_pieces(std::string_view log, std::size_t piece_size) {
    audit::Summary summary;
    audit::LogReader reader("log", [&summary](const audit::AuditEntry& entry) { summary.add(entry); });
    try {
        for (std::size_t at = 0; at < log.size(); at += piece_size) reader.read(log.substr(at, piece_size));
        if (const auto skipped = reader.finish()) summary.note(*skipped);
    } catch (const Error& error) {
        summary.note(error.what());
    }
    return summary;
}

void fuzz_audit_log(std::string_view log) {
    const auto summary = summary_in_pieces(log, log.size());
    if (audit::summary_json(summary) != audit::summary_json(summary_in_pieces(log, 7))) std::abort();
    if (audit::summary_page(summary).find("<script") != std::string::npos) std::abort();
    bool in_code = false;
    for (const char letter : audit::summary_markdown(summary)) {
        in_code = in_code != (letter == '`');
        if (in_code && (letter == '|' || letter == '\n')) std::abort();
    }
    const auto table = audit::summary_text(summary, audit::SummaryView::overview);
    if (std::ranges::any_of(table, [](char byte) { return byte >= 0 && byte < ' ' && byte != '\n'; })) std::abort();
}

}  // namespace
}  // namespace postern

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    postern::fuzz_audit_log(postern::as_text({data, size}));
    return 0;
}
