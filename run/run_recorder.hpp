#pragma once

#include <set>
#include <string>
#include <vector>

#include "audit/log_recorder.hpp"
#include "audit/tally.hpp"
#include "policy/layers/presets.hpp"
#include "policy/layers/registry_advice.hpp"
#include "proxy/io/event_loop.hpp"
#include "run/refused_files.hpp"

namespace postern::run {

// A line would garble a full-screen program, could stop a job in the background, and would hold up the proxy if nobody
// is reading.
bool stderr_is_taken();

// Logs and counts a run's traffic and refused files. A block is also said at once if the command goes on, since one
// that is waiting or retrying may never end.
class RunRecorder : public audit::Recorder {
public:
    RunRecorder(proxy::EventLoop& loop, audit::AuditLog& log, audit::Tally& tally, const policy::Policy& policy,
                std::string workspace, std::string home);

    bool contacting(const audit::Traffic& traffic, const policy::Verdict& verdict) override;
    void completed(const audit::Traffic& traffic, const policy::Verdict& verdict) override;
    void failed(const audit::Traffic& traffic, const policy::Verdict& verdict, std::string_view cause) override;
    void blocked(const audit::Traffic& traffic, const policy::Verdict& given) override;
    void advise(const policy::Destination& destination, std::string_view advice) override;

    void refused(RefusedFile file);
    void note_command_failed() { files_.add_optional_files(); }
    ProcessInfo shown(ProcessInfo process) const;  // masked and bounded

private:
    policy::Verdict with_preset_as_fix(const audit::Traffic& traffic, policy::Verdict verdict);
    audit::FirstBlock first_block(const audit::Traffic& traffic, const policy::Verdict& verdict) const;
    void note_if_learned(const policy::Destination& destination, const policy::Verdict& verdict);
    void explain_refusal(const policy::Destination& destination);
    void say_soon(const audit::BlockKey& key);

    proxy::EventLoop* loop_;
    const audit::AuditLog* audit_;
    audit::LogRecorder log_;
    audit::Tally* tally_;
    std::vector<std::string> presets_in_force_;
    policy::UnusedTokens unused_tokens_;
    std::set<policy::Destination> refusing_;  // hosts that have answered 401 or 403
    std::string workspace_;
    std::string home_;
    RefusedFiles files_;
    std::optional<policy::PresetCatalog> presets_;  // read at the first block
    std::optional<policy::RegistryHints> hints_;    // likewise
    std::vector<audit::BlockKey> unsaid_;
    proxy::EventLoop::Subscription notice_;
};

}  // namespace postern::run
