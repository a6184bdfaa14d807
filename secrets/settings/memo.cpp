#include "secrets/settings/memo.hpp"

#include <unistd.h>

#include "base/digest.hpp"
#include "base/error.hpp"
#include "launcher/git/records.hpp"

namespace postern::secrets {
namespace {

std::string stamp_of_this_build() {
    struct stat status{};
    checked(::stat("/proc/self/exe", &status), "cannot look at postern's own file");
    return launcher::file_stamp(status);
}

}  // namespace

Memo::Memo(const std::filesystem::path& state, std::string_view subject)
    : state_(state), path_(state / "searches" / sha256_hex(subject)) {}

std::vector<std::string> Memo::read() const try {
    if (::access(path_.c_str(), F_OK) != 0) return {};
    auto records = launcher::RecordFile(path_).read();
    if (records.empty() || records.back() != stamp_of_this_build()) return {};
    records.pop_back();
    return records;
} catch (const Error&) {
    return {};
}

void Memo::write(std::vector<std::string> records) const try {
    if (::access(state_.c_str(), F_OK) != 0) return;  // `postern explain` makes no folder
    records.push_back(stamp_of_this_build());
    launcher::RecordFile(path_).write(records);
} catch (const Error&) {
    ::unlink(path_.c_str());
}

}  // namespace postern::secrets
