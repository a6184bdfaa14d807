#include "policy/layers/yaml_tree.hpp"

#include <fmt/core.h>
#include <yaml-cpp/emitter.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "base/byte_order_mark.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"

namespace postern::policy {
namespace {

std::size_t memory_of(const YamlNode& node) {
    std::size_t bytes = sizeof node + node.text.size();
    for (const auto& item : node.items) bytes += memory_of(item);
    return bytes;
}

void refuse_repeated_keys(const YamlNode& map) {
    std::map<std::string_view, unsigned> lines;
    for (std::size_t index = 0; index < map.items.size(); index += 2) {
        const auto& key = map.items[index];
        if (key.kind != YamlNode::Kind::text) key.fail("a key must be plain text; put an IPv6 address in quotes");
        if (const auto [first, is_new] = lines.emplace(key.text, key.line); !is_new) {
            key.fail(fmt::format("the key '{}' is repeated; it is on line {} too", printable(key.text), first->second));
        }
    }
}

// yaml-cpp's own tree has no limits, and keeps repeated keys without a word.
class TreeBuilder final : public YAML::EventHandler {
public:
    TreeBuilder(std::string_view text, std::string_view file) : text_(text), file_(file) {}

    std::vector<YamlNode> documents;

    void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
    void OnDocumentEnd() override { anchors_.clear(); }

    void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
        auto node = start(YamlNode::Kind::null, mark);
        const auto spelling = text_.substr(std::min(node.offset, text_.size()), 2);
        if (spelling.starts_with('~') && spelling != "~/") node.text = "~";
        finish(std::move(node), anchor);
    }

    void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  const std::string& value) override {
        auto node = start(YamlNode::Kind::text, mark, tag);
        if (value.size() > limits::policy_value_bytes) {
            node.fail(fmt::format("a value is longer than {} bytes", limits::policy_value_bytes));
        }
        if (value.find('\0') != std::string::npos) node.fail("a value holds a NUL character");
        // Both would turn into a path that names nothing.
        if (tag == "?" && anchor == YAML::NullAnchor && !text_.substr(node.offset).starts_with(value)) {
            node.fail("a value runs on into the next line: check the indentation, and the commas in a [list]");
        }
        if (value.starts_with("“") || value.starts_with("‘")) node.fail("use straight quotes, not curly ones");
        node.text = value;
        finish(std::move(node), anchor);
    }

    void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
        const auto place = start(YamlNode::Kind::null, mark);
        const auto found = anchors_.find(anchor);
        if (found == anchors_.end()) place.fail("an alias stands inside its own anchor");
        finish(copy_of(found->second, place), YAML::NullAnchor);
    }

    void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                         YAML::EmitterStyle::value style) override {
        open(start(YamlNode::Kind::list, mark, tag), anchor, style);
    }

    void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                    YAML::EmitterStyle::value style) override {
        open(start(YamlNode::Kind::map, mark, tag), anchor, style);
    }

    void OnSequenceEnd() override { close(); }

    void OnMapEnd() override {
        refuse_repeated_keys(open_.back().first);
        close();
    }

private:
    YamlNode start(YamlNode::Kind kind, const YAML::Mark& mark, const std::string& tag = "?") {
        YamlNode node{.kind = kind,
                      .line = static_cast<unsigned>(mark.line + 1),
                      .offset = static_cast<std::size_t>(mark.pos),
                      .file = file_};
        if (++values_ > limits::policy_values)
            node.fail(fmt::format("there are over {} values", limits::policy_values));
        const bool is_plain = tag == "?" || (tag == "!" && text_.substr(node.offset, 1) != "!");
        if (!is_plain) node.fail("a value starts with !, which is a YAML tag; to exclude a host, list it under deny");
        return node;
    }

    void open(YamlNode node, YAML::anchor_t anchor, YAML::EmitterStyle::value style) {
        if (open_.size() == limits::policy_nesting) {
            node.fail(fmt::format("values are nested more than {} deep", limits::policy_nesting));
        }
        node.is_flow = style == YAML::EmitterStyle::Flow;
        open_.emplace_back(std::move(node), anchor);
    }

    void close() {
        auto [node, anchor] = std::move(open_.back());
        open_.pop_back();
        finish(std::move(node), anchor);
    }

    void finish(YamlNode node, YAML::anchor_t anchor) {
        if (anchor != YAML::NullAnchor) {
            node.is_shared = true;
            anchors_[anchor] = copy_of(node, node);
        }
        (open_.empty() ? documents : open_.back().first.items).push_back(std::move(node));
    }

    YamlNode copy_of(const YamlNode& node, const YamlNode& place) {
        copied_bytes_ += memory_of(node);
        if (copied_bytes_ > limits::policy_alias_bytes) {
            place.fail(fmt::format("aliases expand to over {} bytes", limits::policy_alias_bytes));
        }
        return node;
    }

    std::string_view text_;
    std::string_view file_;
    std::vector<std::pair<YamlNode, YAML::anchor_t>> open_;
    std::map<YAML::anchor_t, YamlNode> anchors_;
    std::size_t values_ = 0;
    std::size_t copied_bytes_ = 0;
};

// yaml-cpp takes one control character for the end of the file, and holds all the tokens of a line before it reports
// any of them. So these are checked first, without regard to quotes and comments.
void check_raw_text(std::string_view text, std::string_view file) {
    YamlNode place{.line = 1, .file = file};
    std::size_t brackets_open = 0;
    std::size_t held_bytes = 0;
    for (const char letter : text) {
        if (letter == '\n') {
            ++place.line;
        } else if (static_cast<unsigned char>(letter) < ' ' && letter != '\t') {
            place.fail("there is a control character: save the file as plain UTF-8 text, not UTF-16");
        } else if (letter == '[' || letter == '{') {
            ++brackets_open;
        } else if ((letter == ']' || letter == '}') && brackets_open > 0) {
            --brackets_open;
        }
        held_bytes = letter == '\n' && brackets_open == 0 ? 0 : held_bytes + 1;
        if (held_bytes > limits::policy_line_bytes) {
            place.fail(fmt::format("a line or a [list] is longer than {} bytes: write one '- entry' a line",
                                   limits::policy_line_bytes));
        }
        if (brackets_open > 100 * limits::policy_nesting) {
            place.fail(fmt::format("values are nested more than {} deep", limits::policy_nesting));
        }
    }
}

[[noreturn]] void explain_syntax_error(const YAML::Exception& error, std::string_view text, std::string_view file) {
    const auto offset = std::min(static_cast<std::size_t>(error.mark.pos), text.size());
    auto before = text.substr(0, offset);
    if (offset == text.size()) before = before.substr(0, before.find_last_not_of('\n') + 1);
    auto line = text.substr(before.rfind('\n') + 1);
    line = line.substr(0, line.find('\n'));
    const YamlNode place{.line = static_cast<unsigned>(std::ranges::count(before, '\n') + 1), .file = file};

    const bool about_alias =
        error.msg.find("alias") != std::string::npos || error.msg.find("anchor") != std::string::npos;
    if (about_alias && line.find('*') != std::string_view::npos) {
        place.fail("YAML takes a value that starts with * for an alias: put quotes round it, as in \"*.example.com\"");
    }
    std::string_view advice;
    if (line.find("]:") != std::string_view::npos) advice = "; put quotes round an IPv6 address";
    if (line.substr(0, line.find_first_not_of(" \t")).find('\t') != std::string_view::npos) {
        advice = "; indent with spaces, not tabs";
    }
    if (line.starts_with("```")) advice = "; remove the lines with ```";
    if (error.msg == YAML::ErrorMsg::EOF_IN_SCALAR) advice = "; a quote is never closed";
    place.fail(fmt::format("this is not valid YAML ({}){}", printable(error.msg), advice));
}

void set_file_kind(YamlNode& node, Source::Kind kind) {
    node.file_kind = kind;
    for (auto& item : node.items) set_file_kind(item, kind);
}

}  // namespace

Source YamlNode::source() const {
    return {file_kind, fmt::format("{}:{}", file, line)};
}

void YamlNode::fail(std::string_view why) const {
    throw PlacedError(fmt::format("{}: {}", printable(source().text), why));
}

std::string clean_yaml(std::string_view text) {
    text = without_byte_order_mark(text);
    std::string clean;
    clean.reserve(text.size() + 2);
    for (std::size_t at = 0; at < text.size(); ++at) {
        if (text[at] == '\xc2' && text.substr(at + 1, 1) == "\xa0") {
            clean += ' ';
            ++at;
        } else if (text[at] != '\r') {
            clean += text[at];
        } else if (text.substr(at + 1, 1) != "\n") {
            clean += '\n';
        }
    }
    return clean;
}

YamlNode parse_yaml(std::string_view text, std::string_view file, Source::Kind file_kind) {
    const auto clean = clean_yaml(text);
    check_raw_text(clean, file);
    // yaml-cpp lets an unclosed quote swallow the rest of a file that ends in a line break, so this one ends in a
    // comment.
    std::istringstream stream(clean + "\n#");
    TreeBuilder builder(clean, file);
    try {
        YAML::Parser parser(stream);
        while (builder.documents.size() < 3 && parser.HandleNextDocument(builder)) {
        }
    } catch (const YAML::Exception& error) {
        explain_syntax_error(error, clean, file);
    }
    auto& documents = builder.documents;
    if (documents.size() > 2 || (documents.size() == 2 && documents[1].kind != YamlNode::Kind::null)) {
        documents[1].fail("the policy has ended, yet more follows: check the indentation, and remove any ---");
    }
    auto root = documents.empty() ? YamlNode{.line = 1, .file = file} : std::move(documents.front());
    set_file_kind(root, file_kind);
    return root;
}

std::string yaml_value(const std::string& text) {
    // The emitter would leave a comma or a colon bare, which other places and other parsers read differently.
    const bool needs_quotes = text.find_first_of(",:[]{}?") != std::string::npos || text.starts_with('-');
    YAML::Emitter emitter;
    emitter << (needs_quotes ? YAML::DoubleQuoted : YAML::Auto) << text;
    return emitter.c_str();
}

}  // namespace postern::policy
