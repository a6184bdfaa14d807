#pragma once

#include <memory>

#include "proxy/route/client.hpp"
#include "proxy/route/refusal.hpp"

namespace postern::proxy {

// Sees to it that a tunnel or request is recorded exactly once, however it ends. Declare it after what it points to.
class TrafficRecord {
public:
    static constexpr std::string_view never_connected = "the client left before a connection to it had been made";

    TrafficRecord() = default;
    TrafficRecord(const TrafficRecord&) = delete;
    ~TrafficRecord() { close(); }

    void close();
    void close(const Refusal& refusal);

    // Nothing is recorded: for a connection whose requests each get a record.
    void dismiss() { client.reset(); }

    std::shared_ptr<Client> client;
    const policy::Verdict* verdict = nullptr;
    audit::Traffic traffic;
    std::string_view unfinished;  // while set, an ending is a failure with this cause
    std::string_view unanswered;  // the same, if no status and no byte has come back
    bool cut_off = false;         // it did not end in an orderly way
};

// For what was refused before it had a verdict. The client may be null.
void record_refusal(std::shared_ptr<Client> client, const audit::Traffic& traffic, const Refusal& refusal);

}  // namespace postern::proxy
