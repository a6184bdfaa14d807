#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <vector>

#include "launcher/fence.hpp"
#include "policy/site.hpp"
#include "run/approvals/answerer.hpp"
#include "run/result.hpp"
#include "run/run.hpp"
#include "secrets/secrets.hpp"

namespace postern::run {

// What to run, where, and under which policy.
struct Setup {
    RunOptions options;
    policy::Site site;
    policy::Policy policy;
    WritablePlaces places;
    std::vector<std::string> words;  // the command as it is started, with its line split
    std::string placeholder_seed;
    std::vector<std::filesystem::path> own_files;  // that postern will write, so the command must not
    std::string notes;                             // for the opening line

    // For a command that was asked for inside a run.
    std::string parent;  // that run's id
    std::filesystem::path folder = site.workspace;
    std::vector<secrets::KnownValue> known_values;

    bool has(std::string_view option) const { return options.policy->has(option); }
};

// Where the command that the user gave differs from one that was asked for inside its fence. In the order of the calls.
class Role {
public:
    struct Services {
        const secrets::Secrets* secrets = nullptr;
        std::optional<Answerer> person;
    };

    virtual ~Role() = default;

    // The log is open.
    virtual void begin() {}
    // With --ask: a way to the user, unless this process is to ask by itself.
    virtual std::optional<Answerer> person_elsewhere() { return std::nullopt; }
    virtual void complete(launcher::FileRequest& request) = 0;
    virtual void complete(launcher::FenceSpec& spec, const launcher::FilePlan& plan, const masking::Vault& vault) = 0;
    virtual void start(launcher::Fence& fence, const Services& services) = 0;

    // These come when the command has ended, and again once anything that it left running has.
    // Adds its parts' traffic to the result. Returns false if it is for another process to say what was blocked.
    virtual bool gather_traffic() = 0;
    virtual void ended(bool runs_on) = 0;
    virtual bool keeps_exit_code() const = 0;
};

// Takes one command from its secrets to the last line of its log. Throws Error only until that log is open: later
// failures go to `result`.
void run_stages(proxy::EventLoop& loop, std::unique_ptr<launcher::Fence>& fence, Setup& setup, Role& role,
                Result& result);

}  // namespace postern::run
