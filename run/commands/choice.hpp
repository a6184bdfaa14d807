#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "launcher/fence.hpp"
#include "run/commands/messages.hpp"

namespace postern::run {

// A command, as a fence or the user asked for it.
struct Invocation {
    std::vector<std::string> command;
    std::filesystem::path folder;
    VariableChanges changes;  // to postern's own variables
    VariableChanges trusted;
    policy::PathList agent_folders;
    bool may_gain_entries = true;
    bool learns_by_command = false;
};

// Which entries of `commands:` go to a command, and which to the parts of its line.
struct EntryChoice {
    policy::Subject subject;
    policy::SplitCommand split;
    VariableChanges changes;
    std::vector<std::string> part_secrets;  // the variables that parts name, and whose placeholder only they will have
    std::vector<std::string> learned_as;    // the keys of the entry to which --learn adds its hosts
    std::string near_miss;                  // to say after a block

    // `inherited` is what the command has whatever it is.
    static EntryChoice make(const policy::PolicyLayers& layers, policy::Subject inherited,
                            const Invocation& invocation);

    // What the asker changed in the variables that it was given, on top of the changes that it inherited.
    static VariableChanges changes_in(const CommandRequest& request, const Lineage& asker);

    // Last: applies `changes`, and lets the command ask for others.
    void complete(launcher::FenceSpec& spec) const;
};

}  // namespace postern::run
