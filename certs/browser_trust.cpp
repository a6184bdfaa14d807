#include "certs/browser_trust.hpp"

#include <fmt/core.h>

#include "certs/nss_store.hpp"
#include "certs/pem.hpp"

namespace postern::certs {

BrowserTrust browser_trust(std::string_view authorities_pem, const std::filesystem::path& folder,
                           const std::filesystem::path& database) {
    BrowserTrust trust;
    const auto add = [&](std::string_view name, std::string store) {
        trust.files.push_back({fmt::format("{}-cert9.db", name), std::move(store)});
        trust.modules += fmt::format(
            "library=libsoftokn3.so\nname={0}\nparameters=configdir='sql:{1}' certPrefix='{0}-' "
            "flags=readOnly,noKeyDB\n\n",
            name, folder.native());
    };
    std::vector<std::string> certificates;
    for (const auto block : certificate_blocks(authorities_pem)) certificates.push_back(block_der(block));
    if (auto store = nss_store_of(certificates)) add("postern", std::move(*store));
    // The path may be a link that a command planted, to a hidden file. That must not be copied.
    auto own = database.empty() ? "" : read_trust_file(database / "cert9.db");
    if (own.starts_with("SQLite format 3") && own.find("CREATE TABLE nssPublic") != std::string::npos &&
        !std::filesystem::is_symlink(database / "cert9.db"))
        add("user", std::move(own));
    return trust;
}

}  // namespace postern::certs
