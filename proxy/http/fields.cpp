#include "proxy/http/fields.hpp"

#include "base/text.hpp"

namespace postern::http {

std::optional<std::string_view> Fields::find(std::string_view name) const {
    for (const Field field : *this) {
        if (equals_ignoring_case(field.name, name)) return field.value;
    }
    return std::nullopt;
}

void Fields::add(std::string_view name, std::string_view value) {
    if (entries_.capacity() == 0) {  // a usual head then needs no further allocation
        entries_.reserve(16);
        text_.reserve(512);
    }
    const auto name_at = store(name);
    entries_.push_back(
        {name_at, static_cast<std::uint32_t>(name.size()), store(value), static_cast<std::uint32_t>(value.size())});
}

void Fields::set_value(std::size_t index, std::string_view value) {
    entries_[index].value_at = store(value);
    entries_[index].value_size = static_cast<std::uint32_t>(value.size());
}

void Fields::erase(std::size_t index) {
    entries_.erase(entries_.begin() + static_cast<std::ptrdiff_t>(index));
}

void Fields::remove(std::string_view name) {
    std::erase_if(entries_, [&](const Entry& entry) {
        return equals_ignoring_case({text_.data() + entry.name_at, entry.name_size}, name);
    });
}

void Fields::clear() {
    text_.clear();
    entries_.clear();
}

std::uint32_t Fields::store(std::string_view bytes) {
    const auto at = static_cast<std::uint32_t>(text_.size());
    text_ += bytes;
    return at;
}

}  // namespace postern::http
