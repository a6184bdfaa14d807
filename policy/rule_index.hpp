#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "policy/rule.hpp"

namespace postern::policy {

// Finds the rules that match, in a time that does not depend on how many there are. The most specific host wins.
class RuleIndex {
public:
    struct Match {
        const Rule* whole = nullptr;    // one without methods or a path
        const Rule* partial = nullptr;  // one with either
        bool has_paths = false;

        const Rule* any() const { return whole ? whole : partial; }
    };

    explicit RuleIndex(std::vector<Rule> rules);
    RuleIndex(RuleIndex&& other) noexcept;
    ~RuleIndex();

    Match find(const Destination& destination) const;

    // Among the rules with methods or a path. With no `path`, only among those that have none.
    const Rule* find_request(const Destination& destination, std::string_view method, const Segments* path,
                             PatternReading reading = PatternReading::as_written) const;

    // Whether these rules allow all that `rule` does.
    bool covers(const Rule& rule) const;

private:
    struct Tables;
    std::unique_ptr<Tables> tables_;
};

}  // namespace postern::policy
