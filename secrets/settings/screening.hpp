#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "secrets/settings/filter.hpp"
#include "secrets/settings/memo.hpp"

namespace postern::secrets {

// What a file has, whatever secrets a run binds.
enum class Content : char { no_text = 'n', plain = 'p', suspect = 's' };

// There is no text for what is too large, unreadable or no regular file.
using JudgeContent = std::function<Content(const std::string& path, std::optional<std::string_view> text)>;

// Those of `paths` that `filter` may change. A machine has hundreds of scripts and samples that have no credential, so
// `judge` is asked only about files that have changed since `memo` was written.
std::vector<std::string> screen_files(std::vector<std::string> paths, const SettingsFilter& filter, const Memo& memo,
                                      const JudgeContent& judge);

// By names and values alone. Throws Error if it does not parse.
Content content_of(std::string_view text, Format format, bool is_script = false);

}  // namespace postern::secrets
