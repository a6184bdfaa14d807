#pragma once

#include <memory>

#include "proxy/proxy.hpp"
#include "proxy/route/token_caller.hpp"
#include "secrets/secrets.hpp"

namespace postern::run {

// Makes each call in a process of its own, which outlives postern if need be. So a renewed login is saved even if
// the client hangs up, the command ends or postern is killed while the server is answering.
// The arguments must outlive the result.
std::shared_ptr<proxy::TokenCaller> make_token_caller(proxy::EventLoop& loop, const proxy::ProxySettings& settings,
                                                      secrets::Secrets& secrets);

}  // namespace postern::run
