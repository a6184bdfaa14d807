#pragma once

#include "proxy/io/descriptor_watch.hpp"
#include "proxy/route/stand_in_names.hpp"

namespace postern::proxy {

// Answers the lookups that arrive on a UDP socket with stand-in addresses.
class NameServer {
public:
    NameServer(Reactor& reactor, Fd socket, StandInNames& names);

private:
    void await_queries();
    bool answer_one();

    DescriptorWatch watch_;
    StandInNames& names_;
    bool has_complained_ = false;
};

}  // namespace postern::proxy
