postern_component(audit policy)
