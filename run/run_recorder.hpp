#pragma once

#include <string>
#include <vector>

#include "audit/log_recorder.hpp"
#include "audit/tally.hpp"
#include "proxy/io/event_loop.hpp"

namespace postern::run {

// Logs a run's traffic and counts it. A block is also said at once if the command goes on, since one that is waiting
// or retrying may never end.
class RunRecorder : public audit::Recorder {
public:
    RunRecorder(proxy::EventLoop& loop, audit::AuditLog& log, audit::Tally& tally);

    bool contacting(const audit::Traffic& traffic, const policy::Verdict& verdict) override;
    void completed(const audit::Traffic& traffic, const policy::Verdict& verdict) override;
    void failed(const audit::Traffic& traffic, const policy::Verdict& verdict, std::string_view cause) override;
    void blocked(const audit::Traffic& traffic, const policy::Verdict& verdict) override;
    void advise(const policy::Destination& destination, std::string_view advice) override;

private:
    void note_if_learned(const policy::Destination& destination, const policy::Verdict& verdict);
    void say_soon(const audit::BlockKey& key);

    proxy::EventLoop* loop_;
    const audit::AuditLog* audit_;
    audit::LogRecorder log_;
    audit::Tally* tally_;
    std::vector<audit::BlockKey> unsaid_;
    proxy::EventLoop::Subscription notice_;
};

}  // namespace postern::run
