#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "policy/layers/layer.hpp"

namespace postern::policy {

// The policy that `postern import` is putting together, and what it could not put in. `setting` is a name in the
// imported file, such as "sandbox.network.allowedDomains".
class ImportDraft {
public:
    enum class Access : std::uint8_t { write, hide, show, protect };

    ImportDraft();

    void add_host(Purpose purpose, const std::string& setting, const std::string& text);
    void add_rule(Purpose purpose, const std::string& setting, const std::string& text);
    void add_path(Access access, const std::string& setting, std::string path);

    // `keys` is what a masked file has beside its hosts, as YAML. False if it could not be carried over.
    bool add_secret(const std::string& setting, const std::string& name, const std::vector<std::string>& hosts,
                    const std::string& keys = {});

    void make_workspace_read_only() { read_only_ = true; }

    void skip(const std::string& setting, std::string_view why);
    void skip_restriction(const std::string& setting, std::string_view why);
    void lose(bool restricts, const std::string& setting, std::string_view why);
    void remark(const std::string& setting, std::string_view text);

    // Throws Error if no run could start with this policy file.
    using PolicyCheck = std::function<void(const std::string&)>;

    // Settles the lists against each other, and gives the policy file.
    std::string finish(const PolicyCheck& check);
    const std::vector<std::string>& notes() const { return notes_; }

private:
    bool lies_in(const std::string& path, const std::string& pattern) const;
    void note_overruled_rules();
    void drop_overruled_paths();
    void drop_needless_writable_paths();
    void drop_unusable_paths(const PolicyCheck& check);

    PathBase here_;  // only for comparing paths: the policy keeps ~ and relative ones, so that it can be shared
    std::map<Purpose, std::vector<Rule>> rules_;
    std::map<Access, std::vector<std::string>> paths_;
    std::map<std::string, std::string> secrets_;
    std::vector<std::string> notes_;
    bool read_only_ = false;
    bool told_of_ports_ = false;
};

}  // namespace postern::policy
