#include "proxy/route/traffic_record.hpp"

namespace postern {

void TrafficRecord::close() {
    if (client && verdict && verdict->allowed) client->recorder->completed(traffic, *verdict);
    if (client && verdict && !verdict->allowed) client->recorder->blocked(traffic, *verdict);
    dismiss();
}

void TrafficRecord::close(const Refusal& refusal) {
    if (client && refusal.block()) client->recorder->blocked(traffic, *refusal.block());
    if (client && verdict && !refusal.block()) client->recorder->failed(traffic, *verdict, refusal.what());
    dismiss();
}

void record_refusal(std::shared_ptr<Client> client, const Destination* destination, const Refusal& refusal) {
    TrafficRecord record;
    record.client = std::move(client);
    record.traffic.destination = destination;
    record.close(refusal);
}

}  // namespace postern
