postern_component(launcher base)
