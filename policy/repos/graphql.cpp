#include "policy/repos/graphql.hpp"

#include <boost/json/serialize.hpp>
#include <fmt/core.h>

#include <map>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "policy/repos/graphql_tokens.hpp"
#include "policy/repos/strict_json.hpp"

namespace postern::policy {
namespace {

// An executable document (GraphQL, October 2021, 2.2).
class GraphqlReader {
public:
    GraphqlReader(std::string_view document, const boost::json::value* variables)
        : tokens_(document), given_(variables) {}

    std::vector<Mutation> read() && {
        while (tokens_.kind() != GraphqlTokens::Kind::end) read_definition();
        return std::move(mutations_);
    }

private:
    void read_definition() {
        const bool is_mutation = tokens_.take("mutation");
        if (is_mutation || tokens_.take("query")) {
            if (tokens_.kind() == GraphqlTokens::Kind::name) tokens_.advance();
            read_variables();
        } else if (tokens_.take("fragment")) {
            tokens_.expect_name();
            tokens_.expect("on");
            tokens_.expect_name();
        }
        skip_directives();
        read_selections(is_mutation, 0);
    }

    void read_variables() {
        defaults_.clear();
        if (!tokens_.take("(")) return;
        while (!tokens_.take(")")) {
            tokens_.expect("$");
            const auto name = tokens_.expect_name();
            tokens_.expect(":");
            skip_type(0);
            auto value = tokens_.take("=") ? read_value(false, 0) : nullptr;
            if (!defaults_.emplace(name, std::move(value)).second) throw Error("its GraphQL has a variable twice");
            skip_directives();
        }
    }

    void skip_type(std::size_t depth) {
        if (tokens_.take("[")) {
            skip_type(deeper(depth));
            tokens_.expect("]");
        } else {
            tokens_.expect_name();
        }
        tokens_.take("!");
    }

    void skip_directives() {
        while (tokens_.take("@")) {
            tokens_.expect_name();
            if (tokens_.take("(")) read_members(")", false, 0);
        }
    }

    // Only the fields at the top of a mutation change anything.
    void read_selections(bool mutate, std::size_t depth) {
        tokens_.expect("{");
        while (!tokens_.take("}")) {
            if (tokens_.take("...")) {
                read_fragment(mutate, deeper(depth));
            } else {
                read_field(mutate, deeper(depth));
            }
        }
    }

    void read_fragment(bool mutate, std::size_t depth) {
        const bool is_inline = tokens_.take("on") || tokens_.kind() != GraphqlTokens::Kind::name;
        if (!is_inline && mutate) throw Error("it has mutations in a named fragment: write them in the operation");
        if (tokens_.kind() == GraphqlTokens::Kind::name) tokens_.advance();
        skip_directives();
        if (is_inline) read_selections(mutate, depth);
    }

    void read_field(bool mutate, std::size_t depth) {
        auto name = tokens_.expect_name();
        if (tokens_.take(":")) name = tokens_.expect_name();
        auto arguments = tokens_.take("(") ? read_members(")", mutate, depth) : boost::json::object();
        if (mutate && name != "__typename") mutations_.push_back({std::string(name), std::move(arguments)});
        skip_directives();
        if (tokens_.text() == "{") read_selections(false, depth);
    }

    // Unless a value `matters`, it is only passed over.
    boost::json::object read_members(std::string_view end, bool matters, std::size_t depth) {
        boost::json::object members;
        while (!tokens_.take(end)) {
            const auto name = tokens_.expect_name();
            tokens_.expect(":");
            if (!members.emplace(name, read_value(matters, depth)).second) throw Error("its GraphQL has a key twice");
        }
        return members;
    }

    boost::json::value read_value(bool matters, std::size_t depth) {
        if (tokens_.take("$")) {
            const auto name = tokens_.expect_name();
            return matters ? variable(name) : nullptr;
        }
        if (tokens_.take("{")) return read_members("}", matters, deeper(depth));
        if (tokens_.take("null")) return nullptr;
        if (tokens_.take("[")) {
            boost::json::array items;
            while (!tokens_.take("]")) items.push_back(read_value(matters, deeper(depth)));
            return items;
        }
        using enum GraphqlTokens::Kind;
        if (tokens_.kind() == end || tokens_.kind() == punctuator) tokens_.fail();
        const bool is_word = tokens_.kind() == name || tokens_.kind() == number;
        boost::json::string text(is_word ? std::string(tokens_.text()) : tokens_.string_value());
        tokens_.advance();
        return text;
    }

    boost::json::value variable(std::string_view name) {
        const auto declared = defaults_.find(name);
        if (declared == defaults_.end()) throw Error(fmt::format("it does not declare ${}", name.substr(0, 40)));
        if (given_ && !given_->is_null() && !given_->is_object()) throw Error("its variables are not a JSON object");
        const auto* given = given_ && given_->is_object() ? given_->get_object().if_contains(name) : nullptr;
        if (given && given->is_null() && !declared->second.is_null()) {
            throw Error("servers differ on whether null replaces a variable's default");
        }
        const auto& value = given ? *given : declared->second;
        copied_bytes_ += boost::json::serialize(value).size();
        if (copied_bytes_ > 2 * limits::judged_json_bytes) throw Error("it repeats its variables too often");
        return value;
    }

    static std::size_t deeper(std::size_t depth) {
        if (depth >= limits::graphql_nesting) {
            throw Error(fmt::format("its GraphQL is nested more than {} deep", limits::graphql_nesting));
        }
        return depth + 1;
    }

    GraphqlTokens tokens_;
    const boost::json::value* given_;
    std::map<std::string_view, boost::json::value> defaults_;  // of the current operation's variables
    std::size_t copied_bytes_ = 0;
    std::vector<Mutation> mutations_;
};

}  // namespace

std::vector<Mutation> find_mutations(std::string_view body) {
    const auto request = parse_strict_object(body);
    // Others could choose a stored document, or a batch, in place of this one.
    for (const auto& member : request) {
        const std::string_view key = member.key();
        if (key == "query" || key == "variables" || key == "operationName") continue;
        throw Error(
            fmt::format("it has the key '{}' beside query, variables and operationName", printable(key.substr(0, 40))));
    }
    const auto* query = request.if_contains("query");
    if (!query || !query->is_string()) throw Error("it has no query");
    return GraphqlReader(query->get_string(), request.if_contains("variables")).read();
}

}  // namespace postern::policy
