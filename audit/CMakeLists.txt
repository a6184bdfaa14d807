postern_component(audit policy)
postern_link(audit boost_json)
include(${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
postern_embed(audit audit_page_files reading/page.html)
