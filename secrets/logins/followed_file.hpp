#pragma once

#include <sys/stat.h>

#include <deque>
#include <memory>
#include <mutex>

#include "proxy/masking/vault/keyring.hpp"
#include "secrets/source.hpp"

namespace postern::secrets {

// A `mask_file`, whose values in the keyring follow it as it changes outside.
class FollowedFile final : public masking::LiveSource, public std::enable_shared_from_this<FollowedFile> {
public:
    explicit FollowedFile(SecretSource source) : source_(std::move(source)) {}

    // The first reading. Its values lead back here. Throws Error.
    SourceReading read_first();
    void keep_in(std::weak_ptr<masking::Keyring> keyring) { keyring_ = std::move(keyring); }

    const SecretSource& source() const { return source_; }

    // A file that is gone or unreadable for the moment leaves the values as they were.
    void catch_up() override;

    void note_refused(const masking::Secret& secret) override { note_known(secret.value.reveal()); }

    // The command has been given this token, or has seen it refused. So to renew its login it needs a newer one.
    void note_known(std::string_view token);
    bool is_known(std::string_view token) const;

private:
    SourceReading read();

    SecretSource source_;
    std::weak_ptr<masking::Keyring> keyring_;
    mutable std::mutex mutex_;
    struct stat read_at_{};
    bool may_change_unseen_ = false;
    std::deque<std::string> known_;  // hashes
};

}  // namespace postern::secrets
