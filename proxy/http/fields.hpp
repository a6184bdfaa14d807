#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace postern::http {

struct Field {
    std::string_view name;
    std::string_view value;
};

// Header or trailer fields, in the order and letter case they came in. Names compare without regard to case.
// Any change invalidates the views handed out before it, and must not be given such a view as its argument.
class Fields {
public:
    std::size_t size() const { return entries_.size(); }
    bool empty() const { return entries_.empty(); }
    Field operator[](std::size_t index) const {
        const Entry& entry = entries_[index];
        return {{text_.data() + entry.name_at, entry.name_size}, {text_.data() + entry.value_at, entry.value_size}};
    }
    std::optional<std::string_view> find(std::string_view name) const;

    // Every name and value (and replaced ones), run together: one scan tells whether any field can hold a needle.
    std::string_view text() const { return text_; }

    void add(std::string_view name, std::string_view value);
    void set_value(std::size_t index, std::string_view value);
    void erase(std::size_t index);
    void remove(std::string_view name);
    void clear();

    class Iterator {
    public:
        Iterator(const Fields& fields, std::size_t index) : fields_(&fields), index_(index) {}
        Field operator*() const { return (*fields_)[index_]; }
        Iterator& operator++() {
            ++index_;
            return *this;
        }
        bool operator==(const Iterator&) const = default;

    private:
        const Fields* fields_;
        std::size_t index_;
    };
    Iterator begin() const { return {*this, 0}; }
    Iterator end() const { return {*this, size()}; }

private:
    struct Entry {
        std::uint32_t name_at, name_size, value_at, value_size;
    };

    std::uint32_t store(std::string_view bytes);

    std::string text_;
    std::vector<Entry> entries_;
};

}  // namespace postern::http
