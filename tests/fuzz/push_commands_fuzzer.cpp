#include <algorithm>
#include <cstdlib>

#include "base/bytes.hpp"
#include "base/error.hpp"
#include "policy/repo_rule.hpp"
#include "policy/repos/push_commands.hpp"

// A part of a push never gives other refs than the whole, and every ref is one that the input spells out.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
    using postern::policy::PushCommands;
    const auto text = postern::as_text({data, size});
    const auto early = PushCommands::parse(text.substr(0, size / 2));
    const auto push = PushCommands::parse(text);
    if (early && (!push || push->refs != early->refs)) std::abort();
    if (!push) return 0;
    const auto is_in_input = [&](const std::string& ref) {
        return postern::policy::is_ref_name(ref) && text.find(' ' + ref) != std::string_view::npos;
    };
    if (!std::ranges::all_of(push->refs, is_in_input)) std::abort();
    if (PushCommands::parse(std::string(text) + "0000PACK").value().refs != push->refs) std::abort();
    const auto reply = push->rejection("no", "because\n");
    if (!reply.empty() && !reply.ends_with("0000")) std::abort();
    return 0;
} catch (const postern::Error&) {
    return 0;
}
