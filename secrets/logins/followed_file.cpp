#include "secrets/logins/followed_file.hpp"

#include <algorithm>
#include <chrono>
#include <tuple>

#include "base/digest.hpp"
#include "base/error.hpp"
#include "base/limits.hpp"

namespace postern::secrets {
namespace {

struct stat status_of(const std::filesystem::path& path) {
    struct stat status{};
    if (::stat(path.c_str(), &status) != 0) status = {};
    return status;
}

auto version_of(const struct stat& status) {
    return std::tuple(status.st_dev, status.st_ino, status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

}  // namespace

SourceReading FollowedFile::read() {
    constexpr std::chrono::milliseconds clock_tick{20};
    read_at_ = status_of(policy::file_of(source_.spec().from));
    // A second change within one tick of the kernel's clock would leave the same times.
    const auto changed =
        std::chrono::seconds(read_at_.st_ctim.tv_sec) + std::chrono::nanoseconds(read_at_.st_ctim.tv_nsec);
    may_change_unseen_ = std::chrono::abs(std::chrono::system_clock::now().time_since_epoch() - changed) < clock_tick;
    SourceReading reading = source_.read();
    for (masking::Secret& secret : reading.secrets) secret.source = shared_from_this();
    return reading;
}

SourceReading FollowedFile::read_first() {
    SourceReading reading = read();
    for (const masking::Secret& secret : reading.secrets) note_known(secret.value.reveal());
    return reading;
}

void FollowedFile::catch_up() {
    const struct stat now = status_of(policy::file_of(source_.spec().from));
    const std::scoped_lock lock(mutex_);
    const auto keyring = keyring_.lock();
    if (!keyring || !S_ISREG(now.st_mode) || (version_of(now) == version_of(read_at_) && !may_change_unseen_)) return;
    try {
        keyring->renew(read().secrets);
    } catch (const Error&) {
        return;  // its writer may be half done, and its next write is seen too
    }
}

void FollowedFile::note_known(std::string_view token) {
    if (is_known(token)) return;
    const std::scoped_lock lock(mutex_);
    if (known_.size() == 2 * limits::secrets_in_one_file) known_.pop_front();
    known_.push_back(sha256(token));
}

bool FollowedFile::is_known(std::string_view token) const {
    const std::scoped_lock lock(mutex_);
    return std::ranges::count(known_, sha256(token)) > 0;
}

}  // namespace postern::secrets
