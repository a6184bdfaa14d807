postern_component(http base)
