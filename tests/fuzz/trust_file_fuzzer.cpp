#include <cstdlib>

#include "base/bytes.hpp"
#include "certs/java_store.hpp"
#include "certs/pem.hpp"

namespace postern {
namespace {

// The input is tried as a bundle, as one certificate, and as a Java key store.
void fuzz_trust_file(std::string_view input) {
    const auto certificates = certs::only_certificates(input);
    if (certs::only_certificates(certificates) != certificates) std::abort();
    for (const auto block : certs::certificate_blocks(input)) {
        const auto der = certs::block_der(block);
        if (certs::block_der(certs::certificate_pem(der)) != der) std::abort();
    }

    if (const auto subject = certs::subject_of(input); subject && input.find(*subject) == std::string_view::npos)
        std::abort();

    const std::vector<std::string> added = {"certificate"};
    const auto store = certs::java_store_with(std::string(input), added);
    if (store && !certs::java_store_with(*store, added)) std::abort();
}

}  // namespace
}  // namespace postern

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    postern::fuzz_trust_file(postern::as_text({data, size}));
    return 0;
}
