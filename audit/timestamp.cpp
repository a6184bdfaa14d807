#include "audit/timestamp.hpp"

#include <chrono>

#include "base/utc_time.hpp"

namespace postern::audit {

std::string_view Timestamp::now() {
    namespace time = std::chrono;
    const auto moment = time::system_clock::now();
    const auto second = time::floor<time::seconds>(moment);
    if (second.time_since_epoch().count() != second_) {
        second_ = second.time_since_epoch().count();
        text_ = time_text(second);
        text_.insert(text_.size() - 1, ".000");
    }
    auto rest = time::floor<time::milliseconds>(moment - second).count();
    for (auto digit = text_.rbegin() + 1; *digit != '.'; ++digit, rest /= 10)
        *digit = static_cast<char>('0' + rest % 10);
    return text_;
}

}  // namespace postern::audit
