#include <cstdlib>

#include "base/bytes.hpp"
#include "base/git_config.hpp"

// Any value that is read survives being quoted and read again, and nothing before a section can hide it.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using postern::parse_git_config;
    const std::string text(postern::as_text({data, size}));
    for (const auto& setting : parse_git_config(text)) {
        std::string quoted = "[a]b=\"";
        for (const char letter : setting.value) {
            if (letter == '"' || letter == '\\' || letter == '\n') quoted += '\\';
            quoted += letter == '\n' ? 'n' : letter;
        }
        if (parse_git_config(quoted + '"').at(0).value != setting.value) std::abort();
    }
    if (parse_git_config(text + "\n\n[core]\nhooksPath=x").back().name != "core.hookspath") std::abort();
    return 0;
}
