#pragma once

#include <ctime>
#include <string>
#include <string_view>

namespace postern::audit {

// The time as the log spells it. The calendar is worked out once a second.
class Timestamp {
public:
    std::string_view now();  // valid until the next call

private:
    std::time_t second_ = -1;
    std::string text_;
};

}  // namespace postern::audit
