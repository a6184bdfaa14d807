#include "masking/edition.hpp"

#include <algorithm>

#include "base/limits.hpp"
#include "masking/token_shape.hpp"

namespace postern {
namespace {

// Of a value, after its public prefix: all that the timing of a stream can tell of it.
constexpr std::size_t telling_characters = 2;

// In "Bearer TOKEN" and "user:PASSWORD" the second part is a secret by itself. 0 if there is none.
std::size_t start_of_bare_token(std::string_view value) {
    const std::size_t start = value.find(std::ranges::count(value, ' ') == 1 ? ' ' : ':') + 1;
    return start > 0 && hidden_characters(value.substr(start)) >= limits::shortest_secret ? start : 0;
}

void add_needles(const KeptSecret& secret, const SecretText& value, std::size_t start, std::vector<Needle>& needles,
                 std::vector<NeedleMeaning>& meanings) {
    const auto first = static_cast<std::ptrdiff_t>(needles.size());
    const std::string_view part = value.reveal().substr(start);
    const std::size_t telling = public_prefix(part).size() + telling_characters;
    for (const Form& form : masked_forms()) {
        SecretText text(form.of(part));
        const auto is_same = [&](const Needle& other) { return other.text.reveal() == text.reveal(); };
        if (std::any_of(needles.begin() + first, needles.end(), is_same)) continue;
        needles.push_back({std::move(text), form.bytes_for(telling), form.is_escaped()});
        meanings.push_back({&secret, &value, start, &form});
    }
}

std::vector<Needle> needles_of(const std::vector<KeptSecret>& secrets, std::vector<NeedleMeaning>& meanings) {
    std::vector<Needle> needles;
    for (const KeptSecret& secret : secrets) {
        for (const SecretText& value : secret.values) {
            add_needles(secret, value, 0, needles, meanings);
            if (const auto start = start_of_bare_token(value.reveal()))
                add_needles(secret, value, start, needles, meanings);
        }
    }
    return needles;
}

}  // namespace

Edition::Edition(std::vector<KeptSecret> kept) : secrets(std::move(kept)), matcher(needles_of(secrets, meanings)) {}

}  // namespace postern
