#include <algorithm>
#include <cstdlib>

#include "base/bytes.hpp"
#include "base/error.hpp"
#include "launcher/git/config_edit.hpp"

// The input is a config file, a form feed, and what a command would replace it with.
// A change that is accepted gives a valid file, in which each setting is harmless or was there before.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using namespace postern;
    const auto text = as_text({data, size});
    const std::string before(text.substr(0, text.find('\f')));
    const launcher::SettingRules rules;
    std::string result;
    try {
        const launcher::ConfigChange change(before, text.substr(std::min(before.size() + 1, text.size())), rules);
        result = change.applied_to(before);
    } catch (const Error&) {
        return 0;
    }
    const GitConfig config(result);
    const auto earlier = parse_git_config(before);
    for (const auto& setting : config.settings) {
        const auto is_same = [&](const auto& old) { return old.name == setting.name && old.value == setting.value; };
        if (!config.valid || (!rules.allow(setting) && std::ranges::none_of(earlier, is_same))) std::abort();
    }
    return 0;
}
