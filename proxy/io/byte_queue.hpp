#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "proxy/io/memory.hpp"

namespace postern::proxy {

class ByteQueue {
public:
    explicit ByteQueue(std::shared_ptr<Account> account) : charge_(std::move(account)) {}

    bool empty() const { return bytes_.empty(); }
    std::size_t size() const { return bytes_.size() - start_; }
    std::string_view view() const { return std::string_view(bytes_).substr(start_); }

    void append(std::string_view bytes) {
        if (bytes.empty()) return;
        if (empty() && bytes_.capacity() <= std::string().capacity()) bytes_ = spares().take();
        if (start_ > size()) bytes_.erase(0, std::exchange(start_, 0));
        bytes_ += bytes;
        charge_.set(bytes_.capacity());
    }

    void consume(std::size_t count) {
        start_ += count;
        if (start_ < bytes_.size() || empty()) return;
        spares().give_back(std::exchange(bytes_, {}));
        start_ = 0;
        charge_.set(0);
    }

    void clear() { consume(size()); }

    void reserve(std::size_t size) {
        bytes_.reserve(size);
        charge_.set(bytes_.capacity());
    }

    // Lets `edit(std::string&)` change the bytes where they are.
    void change(const auto& edit) {
        bytes_.erase(0, std::exchange(start_, 0));
        edit(bytes_);
        charge_.set(bytes_.capacity());
    }

private:
    SpareBuffers& spares() const { return charge_.account().reactor().spares(); }

    Charge charge_;
    std::string bytes_;
    std::size_t start_ = 0;
};

}  // namespace postern::proxy
