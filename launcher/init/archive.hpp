#pragma once

#include <string>
#include <string_view>
#include <type_traits>

#include "base/error.hpp"

// Turns structures into bytes and back, between two processes of one binary. A structure lists its members in
// `auto fields(auto& archive) { return archive(a, b); }`.
namespace postern::launcher {

class Packer {
public:
    template <typename... Values>
    void operator()(const Values&... values) {
        (add(values), ...);
    }

    std::string bytes;

private:
    template <typename Value>
    void add(const Value& value) {
        if constexpr (std::is_scalar_v<Value>) {
            bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
        } else if constexpr (std::is_same_v<Value, std::string>) {
            add(value.size());
            bytes += value;
        } else if constexpr (requires { value.has_value(); }) {
            add(value.has_value());
            if (value) add(*value);
        } else if constexpr (requires { value.second; }) {
            (*this)(value.first, value.second);
        } else if constexpr (requires { value.size(); }) {
            add(value.size());
            for (const auto& element : value) add(element);
        } else {
            const_cast<Value&>(value).fields(*this);  // which only reads, given a Packer
        }
    }
};

class Unpacker {
public:
    explicit Unpacker(std::string_view bytes) : rest_(bytes) {}

    template <typename... Values>
    void operator()(Values&... values) {
        (fill(values), ...);
    }

    template <typename Value>
    Value next() {
        Value value{};
        fill(value);
        return value;
    }

private:
    std::string_view take(std::size_t size) {
        if (size > rest_.size()) throw Error("a message of the fence was cut short");
        const auto taken = rest_.substr(0, size);
        rest_.remove_prefix(size);
        return taken;
    }

    template <typename Value>
    void fill(Value& value) {
        if constexpr (std::is_scalar_v<Value>) {
            take(sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
        } else if constexpr (std::is_same_v<Value, std::string>) {
            value = take(next<std::size_t>());
        } else if constexpr (requires { value.has_value(); }) {
            if (next<bool>()) fill(value.emplace());
        } else if constexpr (requires { typename Value::mapped_type; }) {
            for (auto left = next<std::size_t>(); left > 0; --left) fill(value[next<typename Value::key_type>()]);
        } else if constexpr (requires { value.size(); }) {
            for (auto left = next<std::size_t>(); left > 0; --left) fill(value.emplace_back());
        } else {
            value.fields(*this);
        }
    }

    std::string_view rest_;
};

}  // namespace postern::launcher
