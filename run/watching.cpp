#include "run/watching.hpp"

#include <algorithm>
#include <map>

#include "base/limits.hpp"
#include "base/paths/regions.hpp"
#include "launcher/init/channel.hpp"
#include "launcher/kernel/socket_owner.hpp"
#include "launcher/plan/layout.hpp"
#include "launcher/protect/protector.hpp"
#include "proxy/io/socket_address.hpp"
#include "run/authority_hint.hpp"
#include "run/credential_search.hpp"
#include "run/signing/hints.hpp"

namespace postern::run {
namespace {

// A client that sends and exits is often gone before its connection is judged. But it did wait for its lookup, so
// whoever asked for an address is noted, until a connection to that address has had to be explained.
class ProcessSearch {
public:
    ProcessSearch(launcher::InsideSockets& inside, std::shared_ptr<const RunRecorder> recorder)
        : processes_(std::move(inside.processes)),
          socket_table_(std::move(inside.socket_table)),
          recorder_(std::move(recorder)) {}

    void note_lookup(const ConnectionEnds& query, const policy::IpAddress& answer) {
        if (lookups_noted_ == limits::process_lookups || lookups_.contains(answer)) return;
        ++lookups_noted_;
        lookups_[answer] = {owner_of(query), std::chrono::steady_clock::now()};
    }

    std::optional<ProcessInfo> find(const ConnectionEnds& ends) {
        auto process = owner_of(ends);
        const auto server = proxy::ip_address_of(reinterpret_cast<const sockaddr*>(&ends.server));
        const auto noted = server ? lookups_.find(*server) : lookups_.end();
        if (noted == lookups_.end()) return process;
        const auto lookup = std::move(lookups_.extract(noted).mapped());
        const bool is_recent = std::chrono::steady_clock::now() - lookup.time < limits::process_lookup_time;
        return !process && is_recent ? lookup.process : process;
    }

private:
    struct Lookup {
        std::optional<ProcessInfo> process;
        std::chrono::steady_clock::time_point time;
    };

    std::optional<ProcessInfo> owner_of(const ConnectionEnds& ends) const {
        auto process = launcher::find_socket_owner(processes_, socket_table_, ends);
        return process ? std::optional(recorder_->shown(std::move(*process))) : std::nullopt;
    }

    Fd processes_;
    Fd socket_table_;
    std::shared_ptr<const RunRecorder> recorder_;
    std::map<policy::IpAddress, Lookup> lookups_;
    std::size_t lookups_noted_ = 0;
};

// A listing looks up every entry, which the stubs cannot tell from reading it. That is no try at a credential.
RefusedFile as_listed(RefusedFile file) {
    if (file.credential) file.fix.clear();
    file.why = "closed, though perhaps only listed";
    file.credential = false;
    file.opened_by_fix.clear();
    return file;
}

launcher::FixWith file_fixes_under(const policy::Policy& policy) {
    if (std::ranges::all_of(policy.locks, &policy::Lock::options)) return launcher::FixWith::options;
    return policy.ask.value || policy.reviewer.value ? launcher::FixWith::requests : launcher::FixWith::policy;
}

}  // namespace

void find_processes_for(proxy::Client& client, launcher::InsideSockets& inside,
                        std::shared_ptr<const RunRecorder> recorder) {
    const auto search = std::make_shared<ProcessSearch>(inside, std::move(recorder));
    client.find_process = [search](const ConnectionEnds& ends) { return search->find(ends); };
    client.on_lookup = [search](const auto& query, const auto& answer) { search->note_lookup(query, answer); };
}

RefusalWatch::RefusalWatch(proxy::EventLoop& loop, launcher::Fence& fence, const launcher::FilePlan& plan,
                           const policy::Policy& policy, RunRecorder& recorder)
    : loop_(&loop),
      fence_(&fence),
      plan_(&plan),
      recorder_(&recorder),
      fix_with_(file_fixes_under(policy)),
      signs_commits_(policy.sign_commits.value),
      is_learning_(policy.learn.value),
      project_authorities_(project_authorities(plan.layout())),
      next_look_(loop.after(limits::refused_reads_interval, [this] { collect_reads(); })) {
    for (const auto& path : policy.files.protect)
        if (path.source.kind == policy::Source::Kind::preset) protected_by_presets_.push_back(path.value);
    plan.protector().on_refusal = [this](RefusedFile file) {
        if (const std::string_view option = "--write "; file.fix.starts_with(option))
            file.fix = launcher::fix_to_write(file.fix.substr(option.size()), fix_with_);
        recorder_->refused(std::move(file));
    };
    fence.on_report(launcher::Topic::file_attempt, [this](const launcher::Message& report, const launcher::Channel&) {
        record(report.read<launcher::FileAttempt>());
    });
}

RefusalWatch::~RefusalWatch() {
    plan_->protector().on_refusal = nullptr;
    fence_->on_report(launcher::Topic::file_attempt, [](const launcher::Message&, const launcher::Channel&) {});
}

void RefusalWatch::conclude(bool command_failed) {
    collect_reads();
    if (command_failed) recorder_->note_command_failed();
}

void RefusalWatch::collect_reads() {
    for (auto& path : fence_->take_tried()) {
        auto file = launcher::explain_attempt({path}, *plan_, fix_with_);
        if (file) pass_on(listed_.contains(path) ? as_listed(std::move(*file)) : std::move(*file));
    }
    next_look_ = loop_->after(limits::refused_reads_interval, [this] { collect_reads(); });
}

void RefusalWatch::record(const launcher::FileAttempt& attempt) {
    if (attempt.kind == launcher::FileAttempt::Kind::list) {
        if (listed_.size() < limits::refused_files)
            listed_.insert(std::filesystem::path(attempt.path).lexically_normal());
        return;
    }
    if (auto file = launcher::explain_attempt(attempt, *plan_, fix_with_)) pass_on(std::move(*file));
}

void RefusalWatch::pass_on(RefusedFile file) {
    if (!advise_on_signing_key(file, *plan_, signs_commits_)) return;
    advise_on_authority(file, project_authorities_);
    // An agent outside the fence runs what is written there, so lifting that protection is never the advice.
    const auto covers = [&](const std::string& path) { return is_within(file.path, path); };
    if (file.access == FileAccess::write && std::ranges::any_of(protected_by_presets_, covers)) file.fix.clear();
    if (auto& opened = file.opened_by_fix; is_learning_ && !opened.empty()) {
        if (holds_credentials_.size() >= limits::refused_files) holds_credentials_.clear();
        const auto [known, is_new] = holds_credentials_.try_emplace(opened);
        if (is_new)
            known->second =
                may_hold_credentials(opened.starts_with('~') ? plan_->layout().home + opened.substr(1) : opened);
        if (known->second) {
            file.why += "; not learned, as it seems to hold credentials";
            opened.clear();
        }
    }
    recorder_->refused(std::move(file));
}

}  // namespace postern::run
