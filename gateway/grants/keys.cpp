#include "gateway/grants/keys.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "base/byte_order_mark.hpp"
#include "base/digest.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/json_writer.hpp"
#include "base/limits.hpp"
#include "base/paths/private_folder.hpp"
#include "base/random.hpp"
#include "base/replace_file.hpp"
#include "certs/authority.hpp"
#include "gateway/grants/ed25519.hpp"
#include "gateway/grants/encoding.hpp"

namespace postern::gateway {
namespace {

namespace fs = std::filesystem;

constexpr int key_format_version = 1;
constexpr std::size_t key_size = ed25519::key_size;
constexpr std::string_view issuer_suffix = ".issuer.json";
constexpr std::string_view gateway_suffix = ".gateway.json";

void read_own_members(const JsonMembers& file, IssuerKey& key) {
    key.private_key = file.bytes("d", key_size);
    key.listener_pin = file.bytes("listener_pin", key_size);
    if (ed25519::public_key_of(key.private_key) != key.public_key)
        throw Error("is damaged: 'd' and 'x' do not belong together");
}

void read_own_members(const JsonMembers& file, GatewayKey& key) {
    key.seed = file.bytes("seed", key_size);
}

template <typename Key>
Key read_key(const fs::path& path) {
    const auto content = read_file(path, limits::key_file_bytes);
    try {
        const JsonMembers file(without_byte_order_mark(content));
        file.require_version("postern", key_format_version);
        Key key{file.text("kid"), file.number("generation"), file.bytes("x", key_size)};
        read_own_members(file, key);
        return key;
    } catch (const Error& error) {
        throw Error(fmt::format("the key file {} {}", path.native(), error.what()));
    }
}

template <typename Key>
std::vector<Key> read_keys(const fs::path& folder, std::string_view suffix) {
    std::vector<Key> keys;
    std::error_code error;
    for (const auto& entry : fs::directory_iterator(folder, error)) {
        const std::string name = entry.path().filename();
        if (name.ends_with(suffix) && !name.starts_with('.')) keys.push_back(read_key<Key>(entry));
    }
    if (error && error != std::errc::no_such_file_or_directory) {
        throw Error(fmt::format("cannot read the key folder {}: {}", folder.native(), error.message()));
    }
    std::ranges::sort(keys, {}, [](const Key& key) { return std::tie(key.generation, key.id); });
    const auto copies = std::ranges::unique(keys, {}, &Key::id);
    keys.erase(copies.begin(), copies.end());
    return keys;
}

template <typename Key>
std::vector<Key> read_required_keys(const fs::path& folder, std::string_view suffix) {
    auto keys = read_keys<Key>(folder, suffix);
    if (keys.empty()) {
        throw Error(fmt::format("there is no *{} in {}; copy it there, or make keys with `postern keygen`", suffix,
                                folder.native()));
    }
    return keys;
}

template <typename Key>
JsonObject begin_key(std::string& json, const Key& key) {
    JsonObject object(json);
    object.number("postern", key_format_version).text("kid", key.id).number("generation", key.generation);
    object.text("kty", "OKP").text("crv", "Ed25519").text("x", base64url_encode(key.public_key));
    return object;
}

}  // namespace

std::string GatewayKey::authority_seed() const {
    return sha256(seed + "authority");
}

std::string GatewayKey::listener_seed() const {
    return sha256(seed + "listener");
}

std::string GatewayKey::placeholder_key() const {
    return sha256(seed + "placeholders");
}

KeyPair KeyPair::generate(std::int64_t generation) {
    const auto private_key = random_bytes(key_size);
    const auto public_key = ed25519::public_key_of(private_key);
    const auto id = fmt::format("{}-{}", generation, base64url_encode(sha256(public_key).substr(0, 6)));
    const GatewayKey gateway{id, generation, public_key, random_bytes(key_size)};
    return {{id, generation, public_key, private_key, certs::Authority(gateway.listener_seed()).pin()}, gateway};
}

std::vector<IssuerKey> read_issuer_keys(const fs::path& folder) {
    return read_required_keys<IssuerKey>(folder, issuer_suffix);
}

std::vector<GatewayKey> read_gateway_keys(const fs::path& folder) {
    return read_required_keys<GatewayKey>(folder, gateway_suffix);
}

std::int64_t newest_generation(const fs::path& folder) {
    const auto newest = [](const auto& keys) { return keys.empty() ? 0 : keys.back().generation; };
    return std::max(newest(read_keys<IssuerKey>(folder, issuer_suffix)),
                    newest(read_keys<GatewayKey>(folder, gateway_suffix)));
}

std::vector<fs::path> write_key_pair(const fs::path& folder, const KeyPair& pair) {
    std::string issuer;
    begin_key(issuer, pair.issuer)
        .text("d", base64url_encode(pair.issuer.private_key))
        .text("listener_pin", base64url_encode(pair.issuer.listener_pin))
        .close();
    std::string gateway;
    begin_key(gateway, pair.gateway).text("seed", base64url_encode(pair.gateway.seed)).close();

    const std::vector paths = {(folder / pair.issuer.id) += issuer_suffix,
                               (folder / pair.gateway.id) += gateway_suffix};
    make_private_folder(folder);
    // In this order, a full disk leaves no key that signs what no gateway can check.
    replace_file(paths.back(), gateway + '\n');
    replace_file(paths.front(), issuer + '\n');
    return paths;
}

}  // namespace postern::gateway
