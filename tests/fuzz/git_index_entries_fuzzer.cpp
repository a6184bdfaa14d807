#include <cstdlib>

#include "base/bytes.hpp"
#include "base/error.hpp"
#include "launcher/git/index.hpp"

// Each entry lies within the index, after the one before, and has no zero byte in its name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using namespace postern;
    for (const bool is_sha256 : {false, true}) {
        std::size_t last = 0;
        const auto check = [&](const launcher::IndexEntry& entry) {
            if (entry.flags_at <= last || entry.flags_at + 2 >= size || entry.path.find('\0') != std::string::npos)
                std::abort();
            last = entry.flags_at;
        };
        try {
            launcher::for_each_index_entry(as_text({data, size}), launcher::ObjectFormat(is_sha256), check);
        } catch (const Error&) {
            continue;
        }
    }
    return 0;
}
