#include "gateway/server/metrics.hpp"

#include <fmt/core.h>

#include <functional>

namespace postern::gateway {
namespace {

constexpr std::array refusal_labels = {"missing", "malformed",     "unknown-key", "bad-signature",
                                       "expired", "not-yet-valid", "revoked",     "too-many-connections"};
static_assert(refusal_labels.size() == std::tuple_size_v<decltype(LoopCounters::refusals)>);

class Exposition {
public:
    Exposition& family(std::string_view name, std::string_view help) {
        name_ = name;
        text += fmt::format("# HELP postern_{0} {1}\n# TYPE postern_{0} {2}\n", name, help,
                            name.ends_with("_total") ? "counter" : "gauge");
        return *this;
    }

    void sample(std::uint64_t value) { text += fmt::format("postern_{} {}\n", name_, value); }

    void sample(std::string_view label, std::string_view label_value, std::uint64_t value) {
        text += fmt::format("postern_{}{{{}=\"{}\"}} {}\n", name_, label, label_value, value);
    }

    std::string text;

private:
    std::string_view name_;
};

}  // namespace

std::string Metrics::prometheus_text() const {
    const auto sum = [this](auto counter) {
        std::uint64_t total = 0;
        for (const auto& loop : loops) total += std::invoke(counter, loop);
        return total;
    };
    Exposition out;
    out.family("build_info", "The release.").sample("version", POSTERN_VERSION, 1);
    out.family("requests_total", "Requests and tunnels that were allowed, by how they ended.");
    out.sample("outcome", "completed", sum(&LoopCounters::allowed));
    out.sample("outcome", "failed", sum(&LoopCounters::failed));
    out.family("blocks_total", "Requests and tunnels that were blocked.");
    for (std::size_t index = 0; index < loops.front().blocks.size(); ++index) {
        out.sample("reason", policy::reason_code(static_cast<policy::Reason>(index)),
                   sum([=](const auto& loop) { return loop.blocks.at(index).load(); }));
    }
    out.family("refusals_total", "Clients turned away because of their grant.");
    for (std::size_t index = 0; index < refusal_labels.size(); ++index) {
        out.sample("cause", refusal_labels.at(index),
                   sum([=](const auto& loop) { return loop.refusals.at(index).load(); }));
    }
    out.family("bytes_total", "Bytes to and from origins, counted when a request or tunnel ends.");
    out.sample("direction", "up", sum(&LoopCounters::bytes_up));
    out.sample("direction", "down", sum(&LoopCounters::bytes_down));
    out.family("secret_uses_total", "Placeholders swapped for real values.").sample(sum(&LoopCounters::secret_uses));
    out.family("connections", "Open connections that were admitted.").sample(connections);
    out.family("connected_grants", "Grants with an open connection.").sample(connected_grants);
    out.family("buffered_bytes", "Memory that buffers take, or that senders have been promised.")
        .sample(memory->used());
    out.family("buffer_limit_bytes", "The most that may be: --buffer-memory.").sample(memory->size());
    out.family("reloads_total", "Reloads, by their result.").sample("result", "applied", reloads);
    out.sample("result", "failed", failed_reloads);
    out.family("last_reload_failed", "1 while an older configuration is in force.").sample(last_reload_failed ? 1 : 0);
    out.family("draining", "1 after SIGTERM.").sample(draining ? 1 : 0);
    out.family("stalled", "1 while an event loop stands still.").sample(stalled ? 1 : 0);
    return std::move(out.text);
}

void CountingRecorder::completed(const audit::Traffic& traffic, const policy::Verdict& verdict) {
    audit::LogRecorder::completed(traffic, verdict);
    count(counters_->allowed, traffic);
}

void CountingRecorder::failed(const audit::Traffic& traffic, const policy::Verdict& verdict, std::string_view cause) {
    audit::LogRecorder::failed(traffic, verdict, cause);
    count(counters_->failed, traffic);
}

void CountingRecorder::blocked(const audit::Traffic& traffic, const policy::Verdict& verdict) {
    audit::LogRecorder::blocked(traffic, verdict);
    count(counters_->blocks.at(static_cast<std::size_t>(verdict.reason)), traffic);
}

void CountingRecorder::count(Counter& outcome, const audit::Traffic& traffic) {
    ++outcome;
    counters_->bytes_up += traffic.bytes_up;
    counters_->bytes_down += traffic.bytes_down;
    counters_->secret_uses += traffic.secrets.size();
}

}  // namespace postern::gateway
