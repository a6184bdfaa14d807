#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "policy/host_pattern.hpp"

namespace postern {

// The policy that `postern import` is putting together, and what it could not put in. `setting` is a name in the
// imported file, such as "sandbox.network.allowedDomains".
class ImportDraft {
public:
    enum class Access : std::uint8_t { write, hide, show, protect };

    void add_host(Purpose purpose, const std::string& setting, const std::string& text);
    void add_path(Access access, const std::string& setting, std::string path);

    // `keys` is what a masked file has beside its hosts, as YAML. False if it could not be carried over.
    bool add_secret(const std::string& setting, const std::string& name, const std::vector<std::string>& hosts,
                    const std::string& keys = {});

    void make_workspace_read_only() { read_only_ = true; }

    void skip(const std::string& setting, std::string_view why);
    void skip_restriction(const std::string& setting, std::string_view why);
    void remark(const std::string& setting, std::string_view text);

    // Settles the lists against each other, and gives the policy file.
    std::string finish();
    const std::vector<std::string>& notes() const { return notes_; }

private:
    void drop_overruled_paths();
    void drop_missing_writable_paths();

    std::map<Purpose, std::vector<std::string>> hosts_;
    std::map<Access, std::vector<std::string>> paths_;
    std::map<std::string, std::string> secrets_;
    std::vector<std::string> notes_;
    bool read_only_ = false;
    bool told_of_ports_ = false;
};

}  // namespace postern
