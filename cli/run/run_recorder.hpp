#pragma once

#include <string>
#include <vector>

#include "audit/log_recorder.hpp"
#include "audit/tally.hpp"
#include "proxy/event_loop.hpp"

namespace postern {

// Logs a run's traffic and counts it. A block is also said at once if the command goes on, since one that is waiting
// or retrying may never end.
class RunRecorder : public Recorder {
public:
    RunRecorder(EventLoop& loop, AuditLog& log, Tally& tally);

    bool contacting(const Destination& destination, const Verdict& verdict) override;
    void completed(const Traffic& traffic, const Verdict& verdict) override;
    void failed(const Traffic& traffic, const Verdict& verdict, std::string_view cause) override;
    void blocked(const Traffic& traffic, const Verdict& verdict) override;
    void advise(const Destination& destination, std::string_view advice) override;

private:
    void note_if_learned(const Destination& destination, const Verdict& verdict);
    void say_soon(const BlockKey& key);

    EventLoop* loop_;
    const AuditLog* audit_;
    LogRecorder log_;
    Tally* tally_;
    std::vector<BlockKey> unsaid_;
    EventLoop::Subscription notice_;
};

}  // namespace postern
