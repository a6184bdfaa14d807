postern_component(policy base)
