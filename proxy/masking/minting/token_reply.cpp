#include "proxy/masking/minting/token_reply.hpp"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <fmt/core.h>
#include <pugixml.hpp>

#include <algorithm>
#include <array>
#include <sstream>

#include "base/byte_order_mark.hpp"
#include "base/credentials/credentials.hpp"
#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "proxy/masking/minting/token_form.hpp"
#include "proxy/masking/reply/content_codings.hpp"

namespace postern::masking {
namespace {

constexpr auto aws_token_fields = std::to_array<std::string_view>(
    {"accesskeyid", "secretaccesskey", "sessiontoken", "authorizationtoken", "servicepassword",
     "servicecredentialsecret", "serviceapikeyvalue", "webidentitytoken"});

template <typename Take>
void walk_json(const boost::json::value& value, std::string_view name, int depth, const Take& take) {
    if (value.is_object()) {
        for (const auto& member : value.get_object()) walk_json(member.value(), member.key(), depth + 1, take);
    } else if (value.is_array()) {
        for (const auto& item : value.get_array()) walk_json(item, name, depth + 1, take);
    } else if (value.is_string()) {
        take(name, value.get_string(), depth == 1);
    } else if (value.is_number()) {
        take(name, serialize(value), depth == 1);
    }
}

}  // namespace

void decode_whole(WholeReply& reply) {
    const auto coding = make_coding(joined_values(reply.head.fields, "content-encoding"));
    if (!coding || reply.body.empty()) return;
    std::string plain(limits::token_reply_bytes + 1, '\0');
    std::size_t size = 0;
    for (std::string_view wire = reply.body;;) {
        const auto step = coding->decode(wire, std::span(plain).subspan(size));
        wire.remove_prefix(step.read);
        size += step.written;
        if (size == plain.size()) throw Error(fmt::format("it is larger than {} bytes", limits::token_reply_bytes));
        if (step.needs_input() || (wire.empty() && coding->is_complete())) break;
    }
    if (!coding->is_complete()) throw Error("its compressed body is cut short");
    plain.resize(size);
    reply.body = std::move(plain);
    reply.head.fields.remove("content-encoding");
}

SecretRole role_of_token(std::string_view name) {
    if (name == "accesskeyid") return SecretRole::aws_key_id;
    if (name == "secretaccesskey") return SecretRole::aws_secret_key;
    if (name == "idtoken") return SecretRole::id_token;
    return name.starts_with("refresh") || name == "clientsecret" ? SecretRole::grant : SecretRole::token;
}

TokenReply::TokenReply(std::string_view body, Issuer issuer) : issuer_(issuer) {
    body = trimmed(without_byte_order_mark(body));
    if (body.starts_with('{')) {
        read_json(body);
    } else if (body.starts_with('<') && issuer == Issuer::aws) {
        read_xml(body);
    } else if (body.find('=') != std::string_view::npos && body.find_first_of(" \n\"<") == std::string_view::npos) {
        TokenForm form(body);
        for (const auto& field : form.fields()) take(field.name, field.value, true);
        text_ = form.text();
    } else if (!body.empty()) {
        throw Error("it is neither JSON nor a form");
    }
}

void TokenReply::read_json(std::string_view body) {
    boost::system::error_code error;
    const auto document = boost::json::parse(body, error);
    if (error) throw Error("it is not valid JSON");
    walk_json(document, "", 0, [this](std::string_view name, std::string_view value, bool is_outermost) {
        take(name, value, is_outermost);
    });
    text_ = serialize(document);
}

// Written afresh, it has no comment, and each text is whole.
void TokenReply::read_xml(std::string_view body) {
    pugi::xml_document document;
    if (!document.load_buffer(body.data(), body.size(), pugi::parse_default | pugi::parse_trim_pcdata))
        throw Error("it is not valid XML");
    for (auto node = document.first_child(); node;) {
        if (node.type() != pugi::node_element) take(node.parent().name(), node.value(), false);
        auto next = node.first_child();
        for (; !next && node; node = node.parent()) next = node.next_sibling();
        node = next;
    }
    std::ostringstream text;
    document.save(text, "", pugi::format_raw | pugi::format_no_declaration);
    text_ = text.str();
}

void TokenReply::take(std::string_view name, std::string_view value, bool is_outermost) {
    Field field{plain_field_name(name), std::string(value)};
    if (is_outermost) outermost_.push_back(field);
    const auto has_known_shape = [&] {
        const auto found = find_credentials(value);
        return !found.empty() && found.front().size() == value.size();
    };
    const bool is_token = issuer_ == Issuer::aws ? std::ranges::count(aws_token_fields, field.name) > 0
                                                 : is_credential_value(hint_of_name(name), value) || has_known_shape();
    // As in "token_version": 2.
    const bool only_mentions_it =
        value.size() < limits::shortest_secret && !field.name.ends_with("token") && !field.name.ends_with("secret");
    if (!is_token || value.empty() || only_mentions_it) return;
    tokens_.push_back(std::move(field));
}

std::optional<std::string_view> TokenReply::find(std::string_view name) const {
    const auto found = std::ranges::find(outermost_, name, &Field::name);
    return found == outermost_.end() ? std::nullopt : std::optional<std::string_view>(found->value);
}

}  // namespace postern::masking
