#include <cstdlib>

#include "base/bytes.hpp"
#include "base/token_free.hpp"

// The copy never grows, and whatever stands around a token's line, that line goes and the rest is unaffected.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    const auto text = std::string(postern::as_text({data, size})) + '\n';
    const auto copy = postern::without_tokens(text);
    if (copy.size() > text.size()) std::abort();
    if (postern::without_tokens(text + "//npm.test/:_authToken=hush\n" + text) != copy + copy) std::abort();
    return 0;
}
