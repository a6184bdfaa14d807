#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "launcher/protect/repository.hpp"

namespace postern::launcher {

// Which files that a command could have written count as its work.
enum class Suspects : std::uint8_t {
    all,      // the place is new, or is newly acted on
    changed,  // the place may be the user's own, so only what changed during the run
};

// Holds, at the end of a run, what the command has left at protected names.
class NewFiles {
public:
    explicit NewFiles(Repository& repository);

    // Holds `path`, or those of its entries that are the command's work. `top` is the working tree of the workspace's
    // repository that it lies in, if any: the user's own versions may stay there.
    void check(const std::string& path, const std::string& top, Suspects suspects = Suspects::all);
    // The same in another repository, which was made during the run. What its remote sent may stay too.
    void check_in_new_tree(const std::string& path, const std::string& top, History& fetched);
    void check_hooks(const std::string& path, const std::string& top, Suspects suspects);

    // False too if nothing is there.
    bool is_suspect(const std::string& path, Suspects suspects) const;

    // Holds `path` if `look` throws Error even once the folders on the way have been reopened.
    void attempt(const std::string& path, const std::function<void()>& look);

    void hold(const std::string& path, std::string_view why, const std::string& option);
    void hold(const std::string& path);

    const std::set<std::string>& removed() const { return removed_; }
    std::vector<HeldFile> take_held() { return std::move(held_); }

private:
    struct Check {
        std::string top;
        Suspects suspects = Suspects::all;
        bool is_hooks = false;
        History* fetched = nullptr;
        std::size_t files = 0;
    };

    void check_root(const std::string& path, Check check);
    bool could_change(const std::string& path) const;
    bool is_exempt(const std::string& path, const Check& check) const;
    bool may_stay(const std::string& path, Check& check, std::size_t depth);
    bool is_known_version(const std::string& name, std::string_view content, const Check& check);
    bool link_may_stay(const std::string& path, const Check& check);
    bool file_may_stay(const std::string& path, const Check& check);

    Repository* repository_;
    Resolver resolve_;  // until something is renamed
    std::set<std::string> removed_;
    std::vector<HeldFile> held_;
};

}  // namespace postern::launcher
