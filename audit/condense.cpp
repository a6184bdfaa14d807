#include "audit/condense.hpp"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <map>
#include <vector>

#include "audit/format.hpp"
#include "base/error.hpp"
#include "base/fd.hpp"
#include "base/files.hpp"
#include "base/limits.hpp"

namespace postern::audit {
namespace {

class Condenser {
public:
    Condenser(int output, std::string name) : output_(output), name_(std::move(name)) {}

    void take(std::string_view text) {
        boost::system::error_code error;
        auto line = boost::json::parse(text, error);
        if (error || !line.is_object() || !ends_traffic(line.get_object())) {
            pass_on(text);
            return;
        }
        if (totals_.size() >= limits::audit_remembered_hosts) write_totals();
        add(line.get_object());
    }

    void finish() {
        write_totals();
        write_all(output_, unwritten_, name_);
    }

private:
    static bool ends_traffic(const boost::json::object& line) {
        const auto* event = line.if_contains("event");
        const auto* time = line.if_contains("time");
        if (!event || !event->is_string() || !time || !time->is_string()) return false;
        const std::string_view name = event->get_string();
        return name == audit_event::request || name == audit_event::tunnel || name == audit_event::failure ||
               name == audit_event::block;
    }

    static std::uint64_t number_in(const boost::json::object& line, std::string_view key, std::uint64_t otherwise) {
        boost::system::error_code error;
        const auto* value = line.if_contains(key);
        const auto number = value ? value->to_number<std::uint64_t>(error) : otherwise;
        return error ? otherwise : number;
    }

    void add(boost::json::object& line) {
        std::string key(line["time"].get_string().subview(0, std::string_view("2027-01-02T08").size()));
        for (const auto* name : {"run", "event", "subject", "host", "port", "reason", "secrets"}) {
            if (const auto* value = line.if_contains(name)) key += boost::json::serialize(*value);
            key += ',';
        }
        auto& total = totals_[key];
        if (total.empty()) {
            for (const auto& [name, value] : line)
                if (name != "method" && name != "path" && name != "status") total[name] = value;
            total["count"] = total["bytes_up"] = total["bytes_down"] = 0;
        }
        total["count"] = number_in(total, "count", 0) + number_in(line, "count", 1);
        for (const auto* name : {"bytes_up", "bytes_down"})
            total[name] = number_in(total, name, 0) + number_in(line, name, 0);
    }

    void write_totals() {
        for (const auto& [key, total] : std::exchange(totals_, {})) pass_on(boost::json::serialize(total));
    }

    void pass_on(std::string_view line) {
        unwritten_.append(line) += '\n';
        if (unwritten_.size() >= limits::audit_batch_bytes) write_all(output_, std::exchange(unwritten_, {}), name_);
    }

    int output_;
    std::string name_;
    std::string unwritten_;
    std::map<std::string, boost::json::object> totals_;
};

}  // namespace

void condense_log(const std::filesystem::path& from, const std::filesystem::path& to) {
    const Fd input(checked(::open(from.c_str(), O_RDONLY | O_CLOEXEC), "cannot read " + from.native()));
    struct stat before{};
    checked(::fstat(input.get(), &before), "cannot read " + from.native());
    const Fd output(checked(::open(to.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600),
                            "cannot write " + to.native()));
    Condenser condenser(output.get(), to.native());
    std::string text;
    std::vector<char> block(limits::audit_batch_bytes);
    while (const auto size = checked(::read(input.get(), block.data(), block.size()), "cannot read " + from.native())) {
        text.append(block.data(), static_cast<std::size_t>(size));
        std::size_t start = 0;
        for (auto end = text.find('\n'); end != std::string::npos; start = end + 1, end = text.find('\n', start))
            condenser.take(std::string_view(text).substr(start, end - start));
        text.erase(0, start);
    }
    if (!text.empty()) condenser.take(text);
    condenser.finish();
    const std::array times{before.st_atim, before.st_mtim};
    checked(::futimens(output.get(), times.data()), "cannot write " + to.native());
    checked(::fsync(output.get()), "cannot write " + to.native());
}

}  // namespace postern::audit
