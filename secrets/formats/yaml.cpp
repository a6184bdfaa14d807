// With libyaml, because yaml-cpp does not tell where a value ends.

#include <yaml.h>

#include <algorithm>
#include <map>

#include "base/bytes.hpp"
#include "base/handle.hpp"
#include "secrets/formats/scanning.hpp"
#include "secrets/formats/setting.hpp"

namespace postern::secrets {
namespace {

class YamlReader {
public:
    explicit YamlReader(std::string_view text) : text_(text) {}

    Settings read() {
        // libyaml counts characters. In this copy each is one byte.
        std::string ascii(text_);
        std::ranges::replace_if(ascii, [](char letter) { return (letter & 0x80) != 0; }, 'x');
        yaml_parser_t parser{};
        if (::yaml_parser_initialize(&parser) == 0) throw std::bad_alloc();
        const Handle<yaml_parser_t, ::yaml_parser_delete> own_parser(&parser);
        ::yaml_parser_set_input_string(&parser, writable_bytes(ascii), ascii.size());
        for (;;) {
            yaml_event_t event{};
            if (::yaml_parser_parse(&parser, &event) == 0) throw Error("it is not YAML");
            const Handle<yaml_event_t, ::yaml_event_delete> own_event(&event);
            if (event.type == YAML_STREAM_END_EVENT) return std::move(settings_);
            take(event);
        }
    }

private:
    struct Scope {
        bool is_map = false;
        std::string_view parent;
        std::string_view name;
        bool has_name = false;  // so a value comes next
    };

    static std::string anchor_name(const yaml_char_t* anchor) { return reinterpret_cast<const char*>(anchor); }

    void take(const yaml_event_t& event) {
        const Scope scope = open_.back();
        if (event.type == YAML_SCALAR_EVENT) {
            const auto value = content_of(event);
            if (event.data.scalar.anchor) anchors_[anchor_name(event.data.scalar.anchor)] = value;
            end_node(value);
        } else if (event.type == YAML_ALIAS_EVENT) {
            end_node(anchors_[anchor_name(event.data.alias.anchor)]);
        } else if (event.type == YAML_MAPPING_START_EVENT) {
            open_.push_back({true, scope.name});
        } else if (event.type == YAML_SEQUENCE_START_EVENT) {
            open_.push_back({false, scope.parent, scope.name});
        } else if (event.type == YAML_MAPPING_END_EVENT || event.type == YAML_SEQUENCE_END_EVENT) {
            open_.pop_back();
            end_node({});
        }
        check_depth(open_.size());
    }

    void end_node(std::string_view text) {
        Scope& scope = open_.back();
        if (scope.is_map && !scope.has_name) {
            scope.name = text;
        } else if (!text.empty()) {
            settings_.push_back({scope.name, text, scope.parent});
        }
        scope.has_name = !scope.has_name;
    }

    // Without its anchor, its tag, its quotes, and the first line of a block.
    std::string_view content_of(const yaml_event_t& event) const {
        if (event.data.scalar.length == 0) return {};
        auto text = text_.substr(0, event.end_mark.index).substr(std::min(event.start_mark.index, text_.size()));
        const auto skip_to = [&](std::size_t at) { text.remove_prefix(std::min(at, text.size())); };
        while (text.starts_with('&') || text.starts_with('!') || text.starts_with('#')) {
            skip_to(text.find_first_of(text.starts_with('#') ? "\r\n" : " \t\r\n"));
            skip_to(text.find_first_not_of(" \t\r\n"));
        }
        const auto style = event.data.scalar.style;
        if (style == YAML_LITERAL_SCALAR_STYLE || style == YAML_FOLDED_SCALAR_STYLE) {
            skip_to(text.find_first_of("\r\n"));
        } else if (style != YAML_PLAIN_SCALAR_STYLE && text.size() >= 2) {
            text = text.substr(1, text.size() - 2);
        }
        return text;
    }

    std::string_view text_;
    std::vector<Scope> open_{Scope{}};
    std::map<std::string, std::string_view> anchors_;
    Settings settings_;
};

}  // namespace

Settings read_yaml(std::string_view text) {
    return YamlReader(text).read();
}

}  // namespace postern::secrets
