#pragma once

#include <map>
#include <string>

#include "run/report_file.hpp"

namespace postern::run {

// Until the command starts, a signal ends postern at once, whatever it is waiting for. While this object lives, the
// report is written first.
class ReportOnSignal {
public:
    explicit ReportOnSignal(const ReportFile& file);
    ReportOnSignal(const ReportOnSignal&) = delete;
    ~ReportOnSignal();

private:
    static void handle(int signal);

    int descriptor_;
    std::map<int, std::string> reports_;  // made beforehand, as a handler cannot allocate
};

}  // namespace postern::run
