#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace postern::policy {

// What a push says before its pack. See gitprotocol-pack(5).
struct PushCommands {
    std::vector<std::string> refs;  // none in the probe that git sends before a large push
    std::vector<std::string> capabilities;

    // Reads them from the start of a request to git-receive-pack. No result if they go on beyond it. Throws Error.
    static std::optional<PushCommands> parse(std::string_view start);

    bool asks_for(std::string_view capability) const;

    // The reply that makes git show every ref as rejected, and `message`. Empty if the client wants no report.
    std::string rejection(std::string_view reason, std::string_view message) const;
};

}  // namespace postern::policy
