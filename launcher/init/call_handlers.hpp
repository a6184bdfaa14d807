#pragma once

#include "launcher/calls/call_service.hpp"
#include "launcher/init/channel.hpp"
#include "launcher/init/orders.hpp"

namespace postern::launcher {

// Registers every handler of system calls. Runs once the mounts are made, before the command is forked.
// What they send to `reports` arrives at Fence::on_report().
void add_call_handlers(CallService& calls, const Orders& orders, const Channel& reports);

}  // namespace postern::launcher
