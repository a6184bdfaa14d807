#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace postern::policy {

// Whether a variable of this name can make a program run code, or read settings, of its setter's choice.
bool may_load_code(std::string_view name);

// The same for one change of its value. PAGER=cat does not, and nor does a PATH that gains no writable folder.
bool change_loads_code(std::string_view name, std::string_view before, std::string_view after,
                       const std::function<bool(std::string_view folder)>& is_writable);

}  // namespace postern::policy
