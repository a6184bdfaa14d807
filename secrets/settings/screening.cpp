#include "secrets/settings/screening.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "launcher/git/records.hpp"
#include "proxy/masking/matching/secret_text.hpp"
#include "proxy/masking/vault/placeholders.hpp"

namespace postern::secrets {
namespace {

// A record is a Content, a file's path and its stamp.
class Screening {
public:
    Screening(const SettingsFilter& filter, const Memo& memo, const JudgeContent& judge)
        : filter_(&filter),
          memo_(&memo),
          judge_(&judge),
          earlier_(memo.read()),
          has_secrets_(!filter.secret_names.empty() || !filter.vault.placeholders()->secrets().empty()) {
        for (const std::string_view record : earlier_)
            if (!record.empty()) known_.emplace(record.substr(1), static_cast<Content>(record.front()));
    }

    bool may_change(const std::string& path) {
        struct stat status{};
        if (::stat(path.c_str(), &status) != 0) return (*judge_)(path, std::nullopt) == Content::suspect;
        if (bytes_ > limits::screened_bytes) return true;
        const auto stamp = launcher::settled_stamp(status, started_);
        const auto key = path + ' ' + stamp;
        const auto known = known_.find(key);
        const bool is_new = known == known_.end();
        const auto content = is_new ? judge(path, status) : known->second;
        if (!stamp.empty()) {
            records_.push_back(static_cast<char>(content) + key);
            has_news_ = has_news_ || is_new;
            if (!is_new) known_.erase(known);
        }
        return content == Content::suspect || (content == Content::plain && has_bound_secret(path, status));
    }

    // What this start has not asked about stays too, for one with another PATH.
    void save() {
        if (!has_news_) return;
        if (known_.size() < limits::screened_files_kept) {
            for (const auto& [key, content] : known_) records_.push_back(static_cast<char>(content) + std::string(key));
        }
        memo_->write(std::move(records_));
    }

private:
    std::optional<masking::SecretText> read(const std::string& path, const struct stat& status) try {
        if (std::cmp_greater(status.st_size, limits::filtered_file_bytes)) return std::nullopt;
        bytes_ += static_cast<std::size_t>(status.st_size);
        auto text = launcher::read_regular_file(path, limits::filtered_file_bytes);
        if (!text) return std::nullopt;
        return masking::SecretText(std::move(*text));
    } catch (const Error&) {
        return std::nullopt;
    }

    Content judge(const std::string& path, const struct stat& status) {
        const auto text = read(path, status);
        return (*judge_)(path, text ? std::optional(text->reveal()) : std::nullopt);
    }

    bool has_bound_secret(const std::string& path, const struct stat& status) {
        if (!has_secrets_) return false;
        const auto text = read(path, status);
        const auto is_named = [&](const std::string& name) { return text->reveal().find(name) != std::string::npos; };
        return !text || !filter_->vault.find(text->reveal()).empty() ||
               std::ranges::any_of(filter_->secret_names, is_named);
    }

    const SettingsFilter* filter_;
    const Memo* memo_;
    const JudgeContent* judge_;
    std::vector<std::string> earlier_;
    bool has_secrets_;
    std::unordered_map<std::string_view, Content> known_;
    std::vector<std::string> records_;
    launcher::FileTime started_ = launcher::file_clock();
    std::size_t bytes_ = 0;
    bool has_news_ = false;
};

}  // namespace

std::vector<std::string> screen_files(std::vector<std::string> paths, const SettingsFilter& filter, const Memo& memo,
                                      const JudgeContent& judge) {
    if (paths.empty()) return paths;
    Screening screening(filter, memo, judge);
    std::erase_if(paths, [&](const auto& path) { return !screening.may_change(path); });
    screening.save();
    return paths;
}

Content content_of(std::string_view text, Format format, bool is_script) {
    const SettingsFilter filter{.is_for_scripts = is_script};
    const bool is_plain = filter.credentials_in(text, format, read_settings(format, text)).empty();
    return is_plain ? Content::plain : Content::suspect;
}

}  // namespace postern::secrets
