#pragma once

#include <chrono>
#include <set>
#include <string>

#include "audit/audit_log.hpp"
#include "audit/recorder.hpp"

namespace postern::audit {

// Writes one client's traffic to a log, which must outlive it.
class LogRecorder : public Recorder {
public:
    explicit LogRecorder(AuditLog& log, std::string subject = {});

    bool contacting(const Traffic& traffic, const policy::Verdict& verdict) override;
    void completed(const Traffic& traffic, const policy::Verdict& verdict) override;
    void failed(const Traffic& traffic, const policy::Verdict& verdict, std::string_view cause) override;
    void blocked(const Traffic& traffic, const policy::Verdict& verdict) override;
    void advise(const policy::Destination& destination, std::string_view advice) override;

private:
    void record(std::string_view event, const Traffic& traffic, const policy::Verdict& verdict, std::string_view cause);
    bool has_room_for_detail();

    AuditLog* log_;
    std::string subject_;
    std::set<policy::Destination> on_record_;
    std::size_t detailed_lines_ = 0;
    std::chrono::steady_clock::time_point detailed_since_;
};

}  // namespace postern::audit
