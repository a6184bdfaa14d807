postern_component(base Boost::headers Threads::Threads)
postern_link(base fmt nettle)
