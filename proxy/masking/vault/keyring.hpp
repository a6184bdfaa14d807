#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "policy/secret_spec.hpp"
#include "proxy/masking/matching/secret_text.hpp"

namespace postern::masking {

struct Snapshot;

// How a value is used. One AWS entry of the policy has up to three values, and a masked file one for each match.
enum class SecretRole : std::uint8_t { token, aws_key_id, aws_secret_key };

struct Secret {
    std::shared_ptr<const policy::SecretSpec> spec;
    std::string label;     // unique, and the same on every replica of a gateway
    std::string variable;  // where the command finds the placeholder; empty for a masked file
    SecretRole role = SecretRole::token;
    SecretText value;
};

// All real values, compiled once for masking. Safe to share between threads.
class Keyring {
public:
    // Throws Error for a value that cannot be masked safely. The values of `earlier` stay masked, and their
    // placeholders valid, for the secrets that both have.
    explicit Keyring(const std::vector<Secret>& secrets, const Keyring* earlier = nullptr);

    // Gives the secrets with these labels new values, all at once. Throws like the constructor, changing nothing.
    void renew(const std::vector<Secret>& fresh);

    // For logs and questions: each real value, in any form that is masked, becomes "[secret NAME]".
    std::string redact(std::string_view text) const;

    std::shared_ptr<const Snapshot> snapshot() const;
    bool is_latest(const Snapshot& snapshot) const { return latest_.load(std::memory_order_relaxed) == &snapshot; }

private:
    void publish(std::shared_ptr<const Snapshot> snapshot);

    mutable std::mutex mutex_;
    std::shared_ptr<const Snapshot> snapshot_;
    std::atomic<const Snapshot*> latest_;
};

}  // namespace postern::masking
