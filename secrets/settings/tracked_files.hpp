#pragma once

#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "launcher/git/object_id.hpp"
#include "launcher/plan/layout.hpp"

namespace postern::secrets {

// Tells whether git tracks a file with just this content, which the command can then read from the repository anyway.
// It goes by the content's hash, so a command gains nothing by adding a copy to the index.
class TrackedFiles {
public:
    explicit TrackedFiles(std::string cache_folder) : cache_folder_(std::move(cache_folder)) {}

    bool has(const std::string& resolved, std::string_view content);

    // A tracked file as the user has committed it, if the command can read that. A command's version never counts: it
    // could list guesses at a password there, and see which one stays.
    std::string users_version(const std::string& resolved, const launcher::FileLayout& layout);

private:
    struct Blobs {
        launcher::ObjectFormat format{false};
        std::vector<std::string> ids;
        std::string top;
        std::string common_folder;
    };

    const Blobs* blobs_like(const std::string& resolved);
    Blobs blobs_named(const std::string& top, const std::string& name) const;

    std::string cache_folder_;
    std::map<std::pair<std::string, std::string>, Blobs> known_;  // by working tree and file name
};

}  // namespace postern::secrets
