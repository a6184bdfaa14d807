#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace postern {

// Appends one JSON object to a string, member by member. It builds no tree, because the log writes one for each
// request. Any bytes make valid JSON: those that are not UTF-8 are spelt \xNN. Keys are taken as they are.
class JsonObject {
public:
    explicit JsonObject(std::string& output);

    JsonObject& text(std::string_view key, std::string_view value);
    JsonObject& text_if_any(std::string_view key, std::string_view value);
    JsonObject& texts(std::string_view key, std::span<const std::string> values);
    JsonObject& number(std::string_view key, std::uint64_t value);
    JsonObject& boolean(std::string_view key, bool value);
    JsonObject& null(std::string_view key);

    // Close the result before adding another member here.
    JsonObject object(std::string_view key) { return JsonObject(begin_member(key)); }

    // A list with one object for each item, filled by `fill(object, item)`.
    template <typename Items, typename Fill>
    JsonObject& objects(std::string_view key, const Items& items, Fill fill) {
        begin_member(key) += '[';
        for (const auto& item : items) {
            separate();
            JsonObject element(*output_);
            fill(element, item);
            element.close();
        }
        *output_ += ']';
        return *this;
    }

    void close();

private:
    void separate();
    std::string& begin_member(std::string_view key);

    std::string* output_;
};

}  // namespace postern
