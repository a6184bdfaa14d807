postern_component(run gateway)
postern_link(run boost_json)
