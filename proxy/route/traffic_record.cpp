#include "proxy/route/traffic_record.hpp"

#include <utility>

namespace postern::proxy {

void TrafficRecord::close() {
    const auto owner = std::exchange(client, nullptr);
    if (!owner || !verdict) return;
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
    if (client && verdict && !refusal.block()) client->recorder->failed(traffic, *verdict, refusal.what());
    dismiss();
}

void record_refusal(std::shared_ptr<Client> client, const policy::Destination* destination, const Refusal& refusal) {
    TrafficRecord record;
    record.client = std::move(client);
    record.traffic.destination = destination;
    record.close(refusal);
}

}  // namespace postern::proxy
