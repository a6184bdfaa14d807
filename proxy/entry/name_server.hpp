#pragma once

#include "proxy/entry/stand_in_names.hpp"
#include "proxy/io/descriptor_watch.hpp"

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
