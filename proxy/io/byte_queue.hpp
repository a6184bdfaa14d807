#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace postern::proxy {

// Buffers that no queue is using. Busy connections pass a few warm ones round, and idle ones hold none.
class SpareBuffers {
public:
    std::string take() {
        if (buffers_.empty()) return {};
        std::string buffer = std::move(buffers_.back());
        buffers_.pop_back();
        return buffer;
    }

    void give_back(std::string buffer) {
        buffer.clear();
        if (buffers_.size() < most_kept) buffers_.push_back(std::move(buffer));
    }

private:
    static constexpr std::size_t most_kept = 32;

    std::vector<std::string> buffers_;
};

class ByteQueue {
public:
    explicit ByteQueue(SpareBuffers& spares) : spares_(spares) {}

    bool empty() const { return bytes_.empty(); }
    std::size_t size() const { return bytes_.size() - start_; }
    std::string_view view() const { return std::string_view(bytes_).substr(start_); }

    void append(std::string_view bytes) {
        if (bytes.empty()) return;
        if (empty()) bytes_ = spares_.take();
        if (start_ > size()) bytes_.erase(0, std::exchange(start_, 0));
        bytes_ += bytes;
    }

    void consume(std::size_t count) {
        start_ += count;
        if (start_ < bytes_.size() || empty()) return;
        spares_.give_back(std::exchange(bytes_, {}));
        start_ = 0;
    }

    void clear() { consume(size()); }

private:
    SpareBuffers& spares_;
    std::string bytes_;
    std::size_t start_ = 0;
};

}  // namespace postern::proxy
