#pragma once

#include <boost/json/object.hpp>

#include <optional>
#include <string>
#include <vector>

#include "policy/repos/code_host.hpp"

// What the JSON input of a write says, by the fields that its code host names.
namespace postern::policy {

// All that a mutation aims at, at any depth of its arguments.
struct MutationTargets {
    std::vector<std::string> ids;
    std::vector<std::string> repositories;

    // Throws Error if there is none, or one is not plain text.
    static MutationTargets of(const CodeHost& host, const boost::json::object& arguments);
};

std::string node_lookup_body(const CodeHost& host, const std::string& id);

// Fills in WriteList::moves. No result if the input does not say.
std::optional<std::string> moved_ref(const std::string& moves, const boost::json::object& input);

// One of the host's text_commands that begins a line of any text in the input.
std::optional<std::string> find_text_command(const CodeHost& host, const boost::json::object& input);

}  // namespace postern::policy
