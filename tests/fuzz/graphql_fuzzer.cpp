#include <boost/json/serialize.hpp>

#include <cstdlib>
#include <optional>

#include "base/bytes.hpp"
#include "base/error.hpp"
#include "policy/repos/graphql.hpp"

namespace {

std::optional<std::vector<postern::policy::Mutation>> mutations_in(std::string_view body) try {
    return postern::policy::find_mutations(body);
} catch (const postern::Error&) {
    return {};
}

std::string body_with(const std::string& document) {
    return boost::json::serialize(boost::json::object{{"query", document}, {"variables", {{"id", "given"}}}});
}

}  // namespace

// The input is tried as a body and as a document. No document that is accepted can hide a mutation that follows it,
// and none has a mutation without the word.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    const std::string text(postern::as_text({data, size}));
    mutations_in(text);
    const auto alone = mutations_in(body_with(text));
    if (!alone) return 0;
    if (!alone->empty() && text.find("mutation") == std::string::npos) std::abort();
    const auto more = mutations_in(body_with(text + "\nmutation { alias: last(id: 1) }"));
    if (!more || more->size() != alone->size() + 1 || more->back().name != "last") std::abort();
    return 0;
}
