#include "policy/layers/built_in_yaml.hpp"

#include <yaml.h>

#include <span>

#include "base/bytes.hpp"
#include "base/handle.hpp"

namespace postern::policy {
namespace {

YamlNode tree_of(yaml_document_t& document, int number, std::string_view file) {
    const auto& [type, tag, data, start, end] = *::yaml_document_get_node(&document, number);
    YamlNode node{.line = static_cast<unsigned>(start.line + 1), .file = file, .file_kind = Source::Kind::preset};
    const auto add = [&](int item) { node.items.push_back(tree_of(document, item, file)); };
    if (type == YAML_SCALAR_NODE) {
        node.text.assign(data.scalar.value, data.scalar.value + data.scalar.length);
        if (!node.text.empty() || data.scalar.style != YAML_PLAIN_SCALAR_STYLE) node.kind = YamlNode::Kind::text;
    } else if (type == YAML_SEQUENCE_NODE) {
        node.kind = YamlNode::Kind::list;
        for (const int item : std::span(data.sequence.items.start, data.sequence.items.top)) add(item);
    } else {
        node.kind = YamlNode::Kind::map;
        for (const auto [key, value] : std::span(data.mapping.pairs.start, data.mapping.pairs.top)) {
            add(key);
            add(value);
        }
    }
    return node;
}

}  // namespace

YamlNode parse_built_in_yaml(std::string_view text, std::string_view file) {
    yaml_parser_t parser{};
    if (::yaml_parser_initialize(&parser) == 0) throw std::bad_alloc();
    const Handle<yaml_parser_t, ::yaml_parser_delete> own_parser(&parser);
    ::yaml_parser_set_input_string(&parser, byte_data(text), text.size());
    yaml_document_t document{};
    if (::yaml_parser_load(&parser, &document) == 0) throw Error(std::string(file) + " is not valid YAML");
    const Handle<yaml_document_t, ::yaml_document_delete> own_document(&document);
    constexpr int root = 1;
    return ::yaml_document_get_root_node(&document) ? tree_of(document, root, file) : YamlNode();
}

}  // namespace postern::policy
