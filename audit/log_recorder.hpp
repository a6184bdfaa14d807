#pragma once

#include <set>
#include <string>

#include "audit/audit_log.hpp"
#include "audit/recorder.hpp"

namespace postern::audit {

// Writes one client's traffic to a log, which must outlive it.
class LogRecorder : public Recorder {
public:
    explicit LogRecorder(AuditLog& log, std::string subject = {});

    bool contacting(const policy::Destination& destination, const policy::Verdict& verdict) override;
    void completed(const Traffic& traffic, const policy::Verdict& verdict) override;
    void failed(const Traffic& traffic, const policy::Verdict& verdict, std::string_view cause) override;
    void blocked(const Traffic& traffic, const policy::Verdict& verdict) override;
    void advise(const policy::Destination& destination, std::string_view advice) override;

private:
    void describe(JsonObject& line, std::string_view decision, const Traffic& traffic,
                  const policy::Verdict& verdict) const;

    AuditLog* log_;
    std::string subject_;
    std::set<policy::Destination> on_record_;
};

}  // namespace postern::audit
