#pragma once

#include <set>
#include <string>

#include "audit/audit_log.hpp"
#include "audit/recorder.hpp"

namespace postern {

// Writes one client's traffic to a log, which must outlive it.
class LogRecorder : public Recorder {
public:
    explicit LogRecorder(AuditLog& log, std::string subject = {});

    bool contacting(const Destination& destination, const Verdict& verdict) override;
    void completed(const Traffic& traffic, const Verdict& verdict) override;
    void failed(const Traffic& traffic, const Verdict& verdict, std::string_view cause) override;
    void blocked(const Traffic& traffic, const Verdict& verdict) override;
    void advise(const Destination& destination, std::string_view advice) override;

private:
    void describe(JsonObject& line, std::string_view decision, const Traffic& traffic, const Verdict& verdict) const;

    AuditLog* log_;
    std::string subject_;
    std::set<Destination> on_record_;
};

}  // namespace postern
