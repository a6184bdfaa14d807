#include "proxy/masking/matching/secret_text.hpp"

#include <cstring>
#include <utility>

namespace postern::masking {
namespace {

struct WipedString {
    std::string text;

    explicit WipedString(std::string& source) : text(std::move(source)) {
        source = {};
        wipe(source);  // a short string is copied, not moved
    }
    WipedString(const WipedString&) = delete;
    WipedString& operator=(const WipedString&) = delete;
    ~WipedString() { wipe(text); }
};

}  // namespace

SecretText::SecretText(std::string&& text) {
    const auto owner = std::make_shared<WipedString>(text);
    text_ = {owner, &owner->text};
}

void wipe(std::string& text) {
    text.resize(text.capacity());
    explicit_bzero(text.data(), text.size());
    text.clear();
}

}  // namespace postern::masking
