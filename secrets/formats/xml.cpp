#include <pugixml.hpp>

#include "base/text.hpp"
#include "secrets/formats/scanning.hpp"
#include "secrets/formats/setting.hpp"

namespace postern::secrets {
namespace {

// Parsed in place and with no conversions, each name and value stays at its offset in the text.
class XmlReader {
public:
    explicit XmlReader(std::string_view text) : text_(text), buffer_(std::string(text) + '\n') {}

    Settings read() {
        pugi::xml_document document;
        const unsigned options = pugi::parse_minimal | pugi::parse_cdata | pugi::parse_comments;
        if (!document.load_buffer_inplace(buffer_.data(), buffer_.size(), options, pugi::encoding_utf8))
            throw Error("it is not XML");
        for (const auto& node : document.children()) read_node(node, 0);
        return std::move(settings_);
    }

private:
    std::string_view in_text(std::string_view part) const {
        return part.empty() ? std::string_view() : text_.substr(offset_in(buffer_, part), part.size());
    }

    void read_node(const pugi::xml_node& node, std::size_t depth) {
        check_depth(depth);
        const auto parent = node.parent();
        if (node.type() == pugi::node_comment) {
            read_comment(in_text(node.value()));
        } else if (node.type() != pugi::node_element) {
            settings_.push_back({in_text(parent.name()), in_text(node.value()), in_text(parent.parent().name())});
        }
        // In NuGet's <apikeys><add key="…" value="…"/>, the element's own name says nothing.
        const auto owner = in_text(std::string_view(node.name()) == "add" ? parent.name() : node.name());
        for (const auto& attribute : node.attributes())
            settings_.push_back({in_text(attribute.name()), in_text(attribute.value()), owner});
        for (const auto& child : node.children()) read_node(child, depth + 1);
    }

    // People keep old servers in comments, with their passwords. What stands there need not be well-formed.
    void read_comment(std::string_view text) {
        for (auto open = text.find('<'); open != std::string_view::npos; open = text.find('<')) {
            const auto close = text.find('>', open);
            if (close == std::string_view::npos) return;
            const auto name = text.substr(open + 1, close - open - 1);
            text.remove_prefix(close + 1);
            const auto value = text.substr(0, text.find('<'));
            if (!name.starts_with('/') && text.substr(value.size()).starts_with("</"))
                settings_.push_back({name, value});
        }
    }

    std::string_view text_;
    std::string buffer_;
    Settings settings_;
};

}  // namespace

Settings read_xml(std::string_view text) {
    return trimmed(text).empty() ? Settings() : XmlReader(text).read();
}

}  // namespace postern::secrets
