#pragma once

#include "proxy/exchange/body_relay.hpp"
#include "proxy/io/task.hpp"

// Requests wait here while their client is short of memory. Both throw Refusal if that goes on for too long.
namespace postern::proxy {

Task<> await_memory_for_request(const Account& account);

// Sets memory aside for a body that must be read whole. Were it read as memory allows, several could each get half way.
Task<> reserve_for_body(const Account& account, BodyRelay& body, std::size_t size);

}  // namespace postern::proxy
