#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "policy/secret_spec.hpp"
#include "proxy/masking/matching/secret_text.hpp"

namespace postern::masking {

struct Snapshot;

// How a value is used. One AWS entry of the policy has up to three values, and a masked file one for each match.
enum class SecretRole : std::uint8_t {
    token,
    id_token,  // a token whose claims its client reads
    grant,     // a refresh token or a client's secret, for the token URL alone
    aws_key_id,
    aws_secret_key,
    agent_key,  // see AgentIdentity; its group is the identity's id
};

struct Secret;

// Where values come from that can change at any moment. Safe to share between threads.
class LiveSource {
public:
    virtual ~LiveSource() = default;

    // Before each request that may use its values. Renews them in the keyring if they have changed.
    virtual void catch_up() = 0;

    // A request with this value got a 401.
    virtual void note_refused(const Secret& secret) = 0;
};

struct Secret {
    std::shared_ptr<const policy::SecretSpec> spec;
    std::string label;     // unique, and the same on every replica of a gateway
    std::string variable;  // where the command finds the placeholder; empty for a masked file
    SecretRole role = SecretRole::token;
    SecretText value;
    std::string group;  // of one entry's values, those that belong together: one login, or one pair of AWS keys
    std::shared_ptr<LiveSource> source;  // may be null
    bool is_minted = false;

    bool goes_to_hosts() const { return role == SecretRole::token || role == SecretRole::id_token; }
};

// Nothing if it can be masked safely.
std::optional<std::string> why_not_maskable(std::string_view value);

// All real values, compiled once for masking. Safe to share between threads.
class Keyring {
public:
    // Throws Error for a value that cannot be masked safely. The values of `earlier` stay masked, and their
    // placeholders valid, for the secrets that both have.
    explicit Keyring(const std::vector<Secret>& secrets, const Keyring* earlier = nullptr);

    // Gives the secrets with these labels new values, or adds them, all at once. Throws like the constructor,
    // changing nothing.
    void renew(const std::vector<Secret>& fresh);

    // Adds the tokens of one reply, and gives them their labels and a group. The oldest make room.
    void add_minted(std::vector<Secret> minted);

    // For logs and questions: each real value, in any form that is masked, becomes "[secret NAME]".
    std::string redact(std::string_view text) const;

    std::shared_ptr<const Snapshot> snapshot() const;
    bool is_latest(const Snapshot& snapshot) const { return latest_.load(std::memory_order_relaxed) == &snapshot; }

private:
    void publish(std::shared_ptr<const Snapshot> snapshot);

    std::mutex changing_;
    std::size_t replies_ = 0;  // that had minted tokens
    mutable std::mutex mutex_;
    std::shared_ptr<const Snapshot> snapshot_;
    std::atomic<const Snapshot*> latest_;
};

}  // namespace postern::masking
