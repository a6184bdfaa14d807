#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "launcher/fence.hpp"
#include "launcher/file_attempt.hpp"
#include "policy/policy.hpp"
#include "proxy/route/client.hpp"
#include "run/run_recorder.hpp"

namespace postern::run {

// Lets `client` find the process behind a connection. Takes from `inside` what that needs.
void find_processes_for(proxy::Client& client, launcher::InsideSockets& inside,
                        std::shared_ptr<const RunRecorder> recorder);

// Passes the files that a fence refuses on to a recorder, for as long as it lives.
class RefusalWatch {
public:
    RefusalWatch(proxy::EventLoop& loop, launcher::Fence& fence, const launcher::FilePlan& plan,
                 const policy::Policy& policy, RunRecorder& recorder);
    RefusalWatch(const RefusalWatch&) = delete;
    RefusalWatch& operator=(const RefusalWatch&) = delete;
    ~RefusalWatch();

    // Call when the command has ended: most refused reads are not reported as they happen.
    void conclude(bool command_failed);

private:
    void collect_reads();
    void pass_on(RefusedFile file);
    void record(const launcher::FileAttempt& attempt);

    proxy::EventLoop* loop_;
    launcher::Fence* fence_;
    const launcher::FilePlan* plan_;
    RunRecorder* recorder_;
    launcher::FixWith fix_with_;
    bool signs_commits_;
    bool is_learning_;
    std::vector<std::string> protected_by_presets_;
    std::vector<std::filesystem::path> project_authorities_;
    std::set<std::string> listed_;                   // closed entries that `ls -l` has shown
    std::map<std::string, bool> holds_credentials_;  // by what --learn would open
    proxy::EventLoop::Subscription next_look_;
};

}  // namespace postern::run
