#include "proxy/route/traffic_record.hpp"

#include <utility>

namespace postern::proxy {
namespace {

constexpr std::string_view grant_ended =
    "its grant expired or was revoked while it was under way; get a new one from `postern grant`";

// Where a gateway further on does the cutting, the signs are a disorderly end and the time by this machine's clock.
bool ended_with_grant(const Client& client, bool cut_off) {
    if (!client.expires || !(cut_off || client.ends_at_expiry)) return false;
    const std::chrono::seconds clock_difference{client.ends_at_expiry ? 0 : 1};
    return std::chrono::system_clock::now() + clock_difference >= *client.expires;
}

}  // namespace

void TrafficRecord::close() {
    const auto owner = std::exchange(client, nullptr);
    if (!owner || !verdict) return;
    if (unfinished.empty() && traffic.status == 0 && traffic.bytes_down == 0) unfinished = unanswered;
    if (ended_with_grant(*owner, cut_off)) unfinished = grant_ended;
    if (!verdict->allowed) {
        owner->recorder->blocked(traffic, *verdict);
    } else if (unfinished.empty()) {
        owner->recorder->completed(traffic, *verdict);
    } else {
        owner->recorder->failed(traffic, *verdict, unfinished);
    }
}

void TrafficRecord::close(const Refusal& refusal) {
    if (client && refusal.block()) client->recorder->blocked(traffic, *refusal.block());
    if (client && verdict && !refusal.block()) {
        const bool was_cut = ended_with_grant(*client, cut_off);
        client->recorder->failed(traffic, *verdict, was_cut ? grant_ended : refusal.what());
    }
    dismiss();
}

void record_refusal(std::shared_ptr<Client> client, const audit::Traffic& traffic, const Refusal& refusal) {
    TrafficRecord record;
    record.client = std::move(client);
    record.traffic = traffic;
    record.close(refusal);
}

}  // namespace postern::proxy
