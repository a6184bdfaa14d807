#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace postern::masking {

// A real value. It cannot be formatted or printed without reveal(), and is wiped when its last copy goes.
class SecretText {
public:
    // Takes the string's memory over, so that no unwiped copy stays behind.
    explicit SecretText(std::string&& text);

    std::string_view reveal() const { return *text_; }

private:
    std::shared_ptr<const std::string> text_;
};

// Zeroes all the memory that `text` holds, and empties it.
void wipe(std::string& text);

}  // namespace postern::masking
