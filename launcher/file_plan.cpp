#include "launcher/file_plan.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/paths/path_resolver.hpp"
#include "launcher/plan/caches.hpp"
#include "launcher/plan/layout.hpp"
#include "launcher/plan/mount_list.hpp"
#include "launcher/plan/view_wording.hpp"
#include "launcher/plan/wording.hpp"
#include "launcher/protect/protector.hpp"

namespace postern::launcher {
namespace {

std::string resolved_in(const FileLayout& layout, const std::filesystem::path& path) {
    return Resolver()(join_path(layout.workspace, path.native())).path;
}

}  // namespace

WritablePlaces FileRequest::places() const {
    auto others = write;
    others.insert(others.end(), state.begin(), state.end());
    return {workspace, folders, others};
}

FilePlan::FilePlan(const FileRequest& request)
    : layout_(std::make_unique<FileLayout>(decide_layout(request))),
      protector_(std::make_unique<Protector>(*layout_)) {}
FilePlan::FilePlan(FilePlan&& other) noexcept = default;
FilePlan::~FilePlan() = default;

std::filesystem::path FilePlan::private_file(const std::string& name) {
    return join_path(private_folder, name);
}

const WritablePlaces& FilePlan::places() const {
    return layout_->places;
}

bool FilePlan::can_write(const std::filesystem::path& path) const {
    const auto real = resolved_in(*layout_, path);
    const auto sight = layout_->sight(real);
    return sight == Sight::cache || (sight == Sight::real && layout_->writable.at(real));
}

bool FilePlan::can_read(const std::filesystem::path& path) const {
    return layout_->sight(resolved_in(*layout_, path)) == Sight::real;
}

bool FilePlan::is_hidden(const std::filesystem::path& path) const {
    return layout_->hidden.at(resolved_in(*layout_, path));
}

bool FilePlan::is_shown(const std::filesystem::path& path) const {
    return layout_->view.shown.at(resolved_in(*layout_, path));
}

bool FilePlan::is_program(const std::filesystem::path& path) const {
    const auto real = resolved_in(*layout_, path);
    return std::ranges::any_of(layout_->view.programs, [&](const auto& folder) { return is_within(real, folder); });
}

std::optional<WhyHidden> FilePlan::why_hidden(const std::filesystem::path& path) const {
    return explain_hidden(resolved_in(*layout_, path), *layout_);
}

// A login in a preset's folder or a cache does not count: watching for it would slow every run of that tool.
bool FilePlan::hides_in_the_open() const {
    const bool home_is_open = layout_->sight(layout_->home) == Sight::real;
    const auto& project = layout_->git_top.empty() ? layout_->workspace : layout_->git_top;
    return std::ranges::any_of(layout_->hidden.marks(), [&](const auto& mark) {
        const auto& [path, hidden] = mark;
        const bool is_asked = is_within(path, project) && std::ranges::count(layout_->named_hidden, path) > 0;
        const bool is_in_shown =
            is_within(path, layout_->home) && (home_is_open || is_within_any(path, layout_->shown_without_credentials));
        return hidden && (is_asked || is_in_shown) && layout_->sight_above(path) != Sight::shut &&
               ::access(path.c_str(), R_OK) == 0;
    });
}

const std::vector<std::string>& FilePlan::settings() const {
    return layout_->view.settings;
}

bool FilePlan::open_file(const std::string& named) {
    Resolver resolve;
    return Opener(*layout_, resolve).open(join_path(layout_->workspace, named), Opening::settings).has_value();
}

void FilePlan::hide(const std::string& named) {
    const auto found = Resolver()(join_path(layout_->workspace, named));
    layout_->hidden.mark(found.path, true);
    layout_->links.insert(found.links.begin(), found.links.end());
}

void FilePlan::cover(MemoryFile copy, bool lacks_credentials) {
    if (lacks_credentials) layout_->stripped.insert(copy.path);
    layout_->copies.push_back(std::move(copy));
}

void FilePlan::cover_in_output(MemoryFile copy, std::string_view output) {
    for (std::string_view path = copy.path.native(); is_within(path, output); path = parent_of(path))
        if (layout_->writable.at(path) && layout_->writable.above(path)) layout_->removable.emplace(path);
    copy.is_writable = layout_->removable.contains(copy.path);
    cover(std::move(copy), true);
}

void FilePlan::add_scratch(const std::string& folder) {
    Resolver resolve;
    const Opener opener(*layout_, resolve);
    const auto found = opener.find(folder);
    if (!found || (found->exists() && !found->is_folder())) return;
    opener.open_links(*found);
    layout_->view.mark(found->path, Sight::cache);
    layout_->view.caches.insert_or_assign(found->path, std::string());
    make_places_for_caches(*layout_);
}

void FilePlan::mirror(const std::string& folder, const std::vector<std::string>& entries) {
    auto& view = layout_->view;
    for (const auto& path : entries) {
        layout_->hidden.mark(path, layout_->hidden.at(path));
        std::error_code ignored;
        const bool is_link = std::filesystem::is_symlink(path, ignored);  // which shows nothing by itself
        view.mark(path, is_link ? Sight::real : view.at(path));
        if (is_link) layout_->writable.mark(path, false);
    }
    layout_->hidden.mark(folder, false);
    view.mark(folder, Sight::cache);
    view.caches.insert_or_assign(folder, std::string());
}

std::vector<ViewLine> FilePlan::describe() const {
    return describe_view(*layout_);
}

void FilePlan::adapt(Environment& environment) const {
    for (const char* name : {"TMPDIR", "TMP", "TEMP"}) {
        const auto chosen = environment.find(name);
        if (chosen == environment.end() || !chosen->second.starts_with('/')) continue;
        // A private cache would lack the folder.
        if (!can_write(chosen->second) || !can_read(chosen->second)) chosen->second = "/tmp";
    }
    // bash looks it up at every start, which would count as a refused read.
    if (const auto before = environment.find("OLDPWD");
        before != environment.end() && layout_->sight(before->second) != Sight::real)
        environment.erase(before);
    environment.insert(layout_->view.variables.begin(), layout_->view.variables.end());
    // As root, tar fails on every file that it cannot give to the owner in the archive.
    if (::geteuid() == 0) environment.try_emplace("TAR_OPTIONS", "--no-same-owner");
}

std::string FilePlan::summary() const {
    return summarise(*layout_);
}

std::vector<HeldFile> FilePlan::hold_new_files() const {
    return protector_->hold_new_files();
}

}  // namespace postern::launcher
