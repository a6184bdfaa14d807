#include "proxy/route/traffic_record.hpp"

#include <utility>

namespace postern::proxy {
namespace {

constexpr std::string_view grant_ended =
    "its grant expired or was revoked while it was under way; get a new one from `postern grant`";

bool grant_has_ended(const Client& client) {
    constexpr std::chrono::seconds clock_difference{1};
    return client.expires && std::chrono::system_clock::now() + clock_difference >= *client.expires;
}

}  // namespace

void TrafficRecord::close() {
    const auto owner = std::exchange(client, nullptr);
    if (!owner || !verdict) return;
    if (unfinished.empty() && traffic.status == 0 && traffic.bytes_down == 0) unfinished = unanswered;
    if (cut_off && grant_has_ended(*owner)) unfinished = grant_ended;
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
        const bool was_cut = cut_off && grant_has_ended(*client);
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
