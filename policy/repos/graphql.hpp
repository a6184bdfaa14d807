#pragma once

#include <boost/json/object.hpp>

#include <string>
#include <string_view>
#include <vector>

namespace postern::policy {

struct Mutation {
    std::string name;               // the field's, whatever its alias
    boost::json::object arguments;  // with the variables put in. Numbers and enums that the document spells are text.
};

// Every mutation that the body of a GraphQL request could run, whichever operation it chooses and whatever its
// directives say. Throws Error unless the body can be read in one way only.
std::vector<Mutation> find_mutations(std::string_view body);

}  // namespace postern::policy
