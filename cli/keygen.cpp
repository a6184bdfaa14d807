#include <fmt/core.h>

#include "base/error.hpp"
#include "base/say.hpp"
#include "cli/commands.hpp"
#include "gateway/grants/keys.hpp"

namespace postern::cli {
namespace {

struct KeygenOptions {
    std::string folder;
    bool rotate = false;
};

int make_keys(const KeygenOptions& options) {
    const auto newest = gateway::newest_generation(options.folder);
    if (newest > 0 && !options.rotate) {
        throw Error(fmt::format("{} holds keys already; --rotate adds a new one beside them", options.folder));
    }
    if (newest == 0 && options.rotate) throw Error(fmt::format("{} holds no key to rotate", options.folder));
    const auto files = gateway::write_key_pair(options.folder, gateway::KeyPair::generate(newest + 1));
    say(fmt::format("wrote {}, for whoever issues grants", files.front().native()));
    say(fmt::format("wrote {}, for every replica of the gateway", files.back().native()));
    if (options.rotate) {
        say("reload the replicas before issuing with the new key; delete the old key once its grants have expired");
    }
    return 0;
}

}  // namespace

void add_keygen_command(CommandLine& line) {
    auto& command = line.add("keygen", "Make the keys that a gateway and its issuers share");
    auto& options = command.state<KeygenOptions>();
    command.positional("DIR", "The folder for the keys, which is made if it is missing", options.folder).required =
        true;
    command.flag("--rotate", "Add a new key; grants signed with the others stay valid", options.rotate);
    command.example("postern keygen keys/");
    command.action = [&options] { return make_keys(options); };
}

}  // namespace postern::cli
