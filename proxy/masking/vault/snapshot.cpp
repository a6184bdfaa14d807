#include "proxy/masking/vault/snapshot.hpp"

#include <algorithm>

#include "base/credentials/credentials.hpp"
#include "base/limits.hpp"
#include "proxy/masking/vault/token_shape.hpp"

namespace postern::masking {
namespace {

// Of a value with no well-known prefix: all that the timing of a stream can tell of it. With fewer, the end of most
// words would be kept back.
constexpr std::size_t telling_characters = 2;

// In "Bearer TOKEN" and "user:PASSWORD" the second part is a secret by itself. 0 if there is none.
std::size_t start_of_bare_token(std::string_view value) {
    const std::size_t start = value.find(std::ranges::count(value, ' ') == 1 ? ' ' : ':') + 1;
    return start > 0 && hidden_characters(value.substr(start)) >= limits::shortest_secret ? start : 0;
}

std::vector<ValuePart> parts_of(std::string_view value) {
    std::vector<ValuePart> parts;
    for (const bool of_login : {false, true}) {
        const SecretText whole = ValuePart{of_login}.of(value);
        if (hidden_characters(whole.reveal()) >= limits::shortest_secret) parts.push_back({of_login});
        if (const auto start = start_of_bare_token(whole.reveal())) parts.push_back({of_login, start});
    }
    return parts;
}

void add_needles(const KeptSecret& secret, const SecretText& value, ValuePart part, std::vector<Needle>& needles,
                 std::vector<NeedleMeaning>& meanings) {
    const auto first = static_cast<std::ptrdiff_t>(needles.size());
    const SecretText piece = part.of(value.reveal());
    const std::size_t telling = std::max(public_prefix(piece.reveal()).size(), telling_characters);
    for (const Form& form : masked_forms()) {
        SecretText text(form.of(piece.reveal()));
        const auto is_same = [&](const Needle& other) { return other.text.reveal() == text.reveal(); };
        if (std::any_of(needles.begin() + first, needles.end(), is_same)) continue;
        needles.push_back({std::move(text), form.bytes_for(telling), form.is_escaped()});
        meanings.push_back({&secret, &value, part, &form});
    }
}

std::vector<Needle> needles_of(const std::vector<KeptSecret>& secrets, std::vector<NeedleMeaning>& meanings) {
    std::vector<Needle> needles;
    for (const KeptSecret& secret : secrets) {
        for (const SecretText& value : secret.values) {
            for (const ValuePart part : parts_of(value.reveal())) add_needles(secret, value, part, needles, meanings);
        }
    }
    return needles;
}

}  // namespace

SecretText ValuePart::of(std::string_view value) const {
    const SecretText whole = of_login ? login_inside(value) : SecretText(std::string(value));
    return SecretText(std::string(whole.reveal().substr(std::min(start, whole.reveal().size()))));
}

Snapshot::Snapshot(std::vector<KeptSecret> kept) : secrets(std::move(kept)), matcher(needles_of(secrets, meanings)) {}

}  // namespace postern::masking
