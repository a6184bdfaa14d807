postern_component(secrets masking launcher)
postern_link(secrets boost_json re2 yaml pugixml)
