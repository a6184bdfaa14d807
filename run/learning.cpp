#include "run/learning.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <set>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/limits.hpp"
#include "base/say.hpp"
#include "base/text.hpp"
#include "policy/layers/project.hpp"
#include "policy/loading/registries.hpp"
#include "policy/saving.hpp"
#include "run/project_caches.hpp"

namespace postern::run {
namespace {

using Learned = std::vector<policy::Additions>;

std::string learned_names(const Learned& learned) {
    std::vector<std::string> names;
    for (const auto& [presets, destinations, show, write, entry] : learned) {
        const auto whose = entry.empty() ? "" : " for " + entry.back();
        for (const auto& preset : presets) names.push_back(fmt::format("preset {}{}", preset, whose));
        for (const auto& host : destinations) names.push_back(host.text() + whose);
        for (const auto& path : show) names.push_back(fmt::format("show {}{}", path, whose));
        for (const auto& path : write) names.push_back(fmt::format("write {}{}", path, whose));
    }
    return fmt::format("{}", fmt::join(names, ", "));
}

std::string with_learned(std::string text, const std::string& name, const Learned& learned) {
    for (const auto& additions : learned)
        if (!learned_names({additions}).empty()) text = policy::with_additions(text, name, additions);
    return text.empty() ? policy::with_additions(text, name, {}) : text;
}

void say_learned(const Learned& learned) {
    const auto has_files = [](const policy::Additions& one) { return !one.show.empty() || !one.write.empty(); };
    const std::string files = std::ranges::any_of(learned, has_files) ? ", and the files that it was refused" : "";
    say(learned_names(learned).empty() ? "learned nothing: the command reached no host that was not listed already"
                                       : "this policy would have allowed the unlisted hosts that the command reached" +
                                             files + ":\n" + with_learned("", "", learned));
}

// Never a credential, nor anything protected: those take a person's decision.
void add_refused_files(policy::Additions& learned, const audit::Tally& tally) {
    std::set<std::string> show;
    std::set<std::string> write;
    for (const auto& [key, entry] : tally.files.entries) {
        const auto& path = entry.detail.opened_by_fix;
        if (!path.empty() && policy::can_be_saved(path)) (key.access == FileAccess::read ? show : write).insert(path);
    }
    learned.write.assign(write.begin(), write.end());
    // Writing opens a path for reading too, and a closed folder may have been tried only on the way to it.
    std::ranges::copy_if(show, std::back_inserter(learned.show), [&](const std::string& shown) {
        return std::ranges::none_of(write, [&](const std::string& written) { return is_within(written, shown); });
    });
}

// A preset knows which methods and paths its tool needs. A rule for the host would let the command publish too.
policy::Additions with_presets(std::vector<std::string> presets, std::vector<policy::Destination> hosts,
                               const policy::PresetCatalog& catalog) {
    const auto is_covered = [&](const policy::Destination& host) {
        return std::ranges::any_of(presets, [&](const auto& preset) { return catalog.mentions(preset, host); });
    };
    // A host that only one preset has tells the tool best, and that preset may cover the others.
    std::ranges::stable_sort(hosts, {}, [&](const auto& host) { return catalog.allowing(host).size(); });
    for (const auto& host : hosts)
        if (const auto names = catalog.allowing(host); !names.empty() && !is_covered(host))
            presets.push_back(names.front());
    std::erase_if(hosts, is_covered);
    return {std::move(presets), std::move(hosts)};
}

// A name that leads nowhere may be a slip, and whoever registers it later would be allowed.
std::vector<policy::Destination> hosts_reached(const audit::Tally& tally) {
    std::vector<policy::Destination> hosts;
    for (const auto& [host, entry] : tally.learned.entries) {
        if (tally.failed.entries.contains(host) && !tally.allowed.entries.contains(host)) {
            say(fmt::format("not learned: {} was never reached; allow or deny it yourself", host.text()));
        } else {
            hosts.push_back(host);
        }
    }
    return hosts;
}

void say_still_blocked(const audit::Tally& tally) {
    std::size_t named = 0;
    for (const auto& [key, entry] : tally.blocked.entries) {
        if (!key.destination || key.reason != policy::Reason::not_allowed || entry.detail.fix.empty()) continue;
        if (named++ == limits::hosts_named_on_stderr) return;
        say(printable(fmt::format("not learned: what was blocked at {}; if you want it, add {}",
                                  key.destination->text(), entry.detail.fix)));
    }
}

}  // namespace

Learning::Learning(const policy::Policy& policy, const std::optional<std::string>& file, const WritablePlaces& places)
    : unused_tokens_(policy) {
    if (policy.learn.value) {
        const auto site = policy::Site::here();
        // Now, because it may ask programs outside the fence, which a command with full access could replace.
        catalog_.emplace(policy::preset_context_at(site, [&] { return places; }));
        base_ = {site.folders.home, site.workspace};
        had_caches_ = has_cached_files(policy::project_cache(site.folders, site.workspace));
    }
    if (!file) return;
    const auto is_option = [](const auto& each) { return each.source.kind == policy::Source::Kind::option; };
    has_rules_in_options_ =
        std::ranges::any_of(policy.presets, is_option) || std::ranges::any_of(policy.allow, is_option);
    file_ = places.workspace() / *file;
    resolved_ = places.resolve_unless_redirected(*file_);
    existed_ = std::filesystem::exists(*file_);  // /dev/stdout resolves to no path when it is a pipe
    if (existed_ && !std::filesystem::is_regular_file(resolved_))
        throw Error("--learn-into " + *file + " is not a file");
    checked(::access((existed_ ? resolved_ : resolved_.parent_path()).c_str(), W_OK),
            "cannot write " + file_->native());
    policy::with_additions(existing_text(), *file, {});
}

void Learning::conclude(const std::map<std::vector<std::string>, audit::Tally>& tallies) const {
    Learned learned;
    for (const auto& [entry, tally] : tallies) {
        auto hosts = hosts_reached(tally);
        auto presets = take_registries(hosts);
        learned.push_back(with_presets(std::move(presets), std::move(hosts), *catalog_));
        learned.back().entry = entry;
        add_refused_files(learned.back(), tally);
        say_still_blocked(tally);
        if (tally.learned.unlisted > 0) say(fmt::format("only the first {} hosts were learned", limits::report_hosts));
    }
    if (had_caches_)
        say("this project's caches may have hidden hosts: to learn them all, run `postern cache --clear` and learn "
            "again");
    if (!file_) {
        say_learned(learned);
        return;
    }
    try {
        write(with_learned(existing_text(), file_->native(), learned));
    } catch (const Error&) {
        say_learned(learned);
        throw;
    }
    const auto names = learned_names(learned);
    say(fmt::format("learned into {}: {}", file_->native(), names.empty() ? "nothing new" : names));
    if (has_rules_in_options_)
        say("this run's own --allow, --preset and --secret are not saved: give them again, or add them to the file");
    if ((!existed_ || !names.empty()) && file_->filename() == ".postern.yaml")
        say("read it, then accept it with `postern trust`");
}

// Gives NAME@HOST for each, since the bare preset would not open it on a machine with other settings.
std::vector<std::string> Learning::take_registries(std::vector<policy::Destination>& hosts) const {
    const policy::RegistryHints hints(base_);
    std::vector<std::string> presets;
    std::erase_if(hosts, [&](const policy::Destination& host) {
        using From = policy::RegistryHints::From;
        const auto preset =
            hints.preset_for(host, catalog_->allowing(host).empty() ? From::lock_files_too : From::settings);
        if (!preset || catalog_->has_fixed_rule(host)) return false;
        presets.push_back(*preset);
        if (const auto token = unused_tokens_.find(*preset, host)) {
            say(printable(fmt::format("{}: {}; if it needs that, add --preset {} --secret {}", host.text(),
                                      token->cause, *preset, token->name)));
        }
        return true;
    });
    return presets;
}

// What the command itself put at that path is not a policy to keep.
std::string Learning::existing_text() const {
    return existed_ ? read_file(resolved_, limits::policy_bytes) : "";
}

// In place, with the room taken first, so that a full disk leaves the old text whole.
void Learning::write(std::string_view text) const {
    const auto problem = "cannot write " + file_->native();
    const auto file = WritablePlaces::open_resolved(resolved_, 0666);
    const auto size = static_cast<off_t>(text.size());
    if (::fallocate(file.get(), FALLOC_FL_KEEP_SIZE, 0, size) < 0 && (errno == ENOSPC || errno == EDQUOT))
        throw_errno(problem);
    write_all(file.get(), text, file_->native());
    checked(::ftruncate(file.get(), size), problem);
}

}  // namespace postern::run
