#include "launcher/init/orders.hpp"

#include <set>

#include "base/error.hpp"
#include "launcher/fence.hpp"
#include "launcher/kernel/staging.hpp"
#include "launcher/kernel/terminal.hpp"
#include "launcher/plan/layout.hpp"
#include "launcher/plan/name_service.hpp"

namespace postern::launcher {

namespace {

// After an upgrade, the new one.
std::string own_program() {
    constexpr std::string_view replaced = " (deleted)";
    auto path = std::filesystem::read_symlink("/proc/self/exe").native();
    if (path.ends_with(replaced)) path.resize(path.size() - replaced.size());
    return path;
}

}  // namespace

Orders write_orders(const FilePlan& plan, const FenceSpec& spec, const Fd& staging) {
    if (spec.arguments.empty()) throw Error("there is no command to run");
    const auto& layout = plan.layout();
    Orders orders{spec.arguments, spec.environment, layout.workspace};

    const auto own_files = name_service_files();
    std::vector<const MemoryFile*> files;
    for (const auto* group : {&own_files, &layout.copies, &spec.files})
        for (const auto& file : *group) files.push_back(&file);
    orders.files = list_mounts(layout, files);
    for (std::size_t index = 0; index < files.size(); ++index)
        store_content(staging, index, files[index]->content, files[index]->is_executable);

    orders.writable = {"/dev", "/proc"};
    if (orders.files.root_writable) orders.writable.emplace_back("/");
    for (const auto& mount : orders.files.mounts)
        if (mount.kind == Mount::Kind::writable || mount.kind == Mount::Kind::cache ||
            mount.kind == Mount::Kind::scratch || mount.kind == Mount::Kind::own_copy)
            orders.writable.push_back(mount.path);
    orders.sockets.assign(layout.sockets.begin(), layout.sockets.end());
    orders.movable = layout.protection.movable();
    orders.removable.assign(layout.removable.begin(), layout.removable.end());
    orders.hidden_descriptors = layout.hidden_descriptors;
    const std::set ports(spec.forward_ports.begin(), spec.forward_ports.end());
    orders.forward_ports.assign(ports.begin(), ports.end());

    auto worked_in = layout.named_writable;
    worked_in.insert(worked_in.end(), {layout.workspace, layout.workspace + "/.git"});
    orders.guest = Guest::needed_for(worked_in);
    orders.watches_reads = plan.hides_in_the_open();
    orders.own_group = !spec.terminal && !spec.caller && needs_own_group(spec.arguments);
    orders.caller = spec.caller;
    if (spec.has_inner_program) orders.inner_program = own_program();
    return orders;
}

}  // namespace postern::launcher
