#pragma once

#include "proxy/entry/stand_in_names.hpp"
#include "proxy/origin/origin_pool.hpp"
#include "proxy/proxy.hpp"
#include "proxy/tunnel/pipes.hpp"

namespace postern::proxy {

// What all the connections of one proxy use.
struct Services {
    Services(EventLoop& loop, ProxySettings settings)
        : tls(std::move(settings.load_trust)),
          dialer(loop, tls, std::move(settings.routing), std::move(settings.own_ports)),
          origins(loop.reactor(), dialer) {}

    TlsFactory tls;
    Dialer dialer;
    OriginPool origins;
    StandInNames stand_ins;
    Pipes pipes;
};

}  // namespace postern::proxy
