postern_component(policy base)
postern_link(policy yaml-cpp psl idn2 unistring)
