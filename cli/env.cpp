#include <fcntl.h>
#include <fmt/core.h>

#include <cstdlib>
#include <set>

#include "base/error.hpp"
#include "base/fd.hpp"
#include "base/files.hpp"
#include "base/paths/private_folder.hpp"
#include "base/paths/user_folders.hpp"
#include "base/process/exit_codes.hpp"
#include "base/process/process_setup.hpp"
#include "base/say.hpp"
#include "base/shell_words.hpp"
#include "certs/command_trust.hpp"
#include "certs/pem.hpp"
#include "cli/commands.hpp"
#include "gateway/client/gateway_link.hpp"
#include "proxy/masking/matching/encoding.hpp"
#include "run/proxy_variables.hpp"

namespace postern::cli {
namespace {

namespace fs = std::filesystem;

struct EnvOptions {
    std::string gateway;
    std::optional<std::string> folder;
};

fs::path trust_folder(const std::optional<std::string>& chosen) {
    if (chosen) {
        make_private_folder(*chosen);
        return fs::absolute(*chosen);
    }
    const char* temporary = std::getenv("TMPDIR");
    std::string pattern = fs::absolute(temporary && *temporary != '\0' ? temporary : "/tmp") / "postern-env-XXXXXX";
    if (!::mkdtemp(pattern.data()))
        throw_errno("cannot make a temporary folder for the certificates (--folder names another)");
    return pattern;
}

void save_trust_file(const fs::path& path, std::string_view content) {
    const Fd file(::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0644));
    if (!file) throw_errno("cannot write " + path.native());
    write_all(file.get(), content, path.native());
}

// A shell that had another grant trusts the same authorities for other hosts. Clients try only the first of a name.
std::string with_only_latest(std::string_view bundle, const std::string& authorities) {
    const auto name_in = [](std::string_view block) {
        return std::string(certs::subject_of(certs::block_der(block)).value_or(""));
    };
    std::set<std::string> names;
    for (const auto block : certs::certificate_blocks(authorities)) names.insert(name_in(block));
    std::string kept;
    for (const auto block : certs::certificate_blocks(bundle)) {
        if (!names.contains(name_in(block))) kept.append(block).append("\n");
    }
    return kept + authorities;
}

// curl and git keep their trust in proxies apart, and curl has no variable for it.
void trust_tls_proxy(Environment& environment, const fs::path& folder) {
    const auto bundle = environment["SSL_CERT_FILE"];
    environment["GIT_PROXY_SSL_CAINFO"] = bundle;
    const char* curl_home = std::getenv("CURL_HOME");
    const auto settings_before = (curl_home ? curl_home : UserFolders::from_environment().home) / ".curlrc";
    const auto settings = fmt::format("{}\nproxy-cacert = \"{}\"\n", certs::read_trust_file(settings_before),
                                      masking::json_escaped(bundle));
    save_trust_file(folder / ".curlrc", settings);
    environment["CURL_HOME"] = folder;
}

// Variables that are to stay as they are have no value here.
Environment worker_environment(const EnvOptions& options) {
    const auto link = gateway::GatewayLink::open(options.gateway);
    const auto& gateway = link.gateway;
    auto environment = current_environment();
    for (auto& [name, value] : environment) value.clear();
    run::point_at_proxy(environment, fmt::format("{}://{}{}{}", gateway.tls ? "https" : "http", gateway.login,
                                                 gateway.login.empty() ? "" : "@", gateway.address.text()));
    environment["NODE_USE_ENV_PROXY"] = "1";  // or its fetch() ignores the others
    for (const auto& [name, placeholder] : link.placeholders()) environment[name] = placeholder;

    const auto folder = trust_folder(options.folder);
    const auto authorities = link.profile.authority + (gateway.tls ? link.profile.listener_authorities : "");
    const auto trust = certs::command_trust(authorities, folder);
    for (const auto& file : trust.files) {
        save_trust_file(folder / file.name,
                        file.name.ends_with(".pem") ? with_only_latest(file.content, authorities) : file.content);
    }
    for (const auto& [name, value] : trust.variables) environment[name] = value;
    if (gateway.tls) {
        trust_tls_proxy(environment, folder);
        say("the proxy URL is an https:// one. wget and Python's urllib cannot use that: they fail, after sending the "
            "grant unencrypted. For them, use `postern run --gateway`, or a gateway with --trusted-network");
    }
    return environment;
}

int print_exports(const EnvOptions& options) try {
    prepare_to_serve();
    std::string script;
    for (const auto& [name, value] : worker_environment(options)) {
        if (!value.empty()) script += fmt::format("export {}={}\n", shell_word(name), shell_word(value));
    }
    write_all(STDOUT_FILENO, script, "the output");
    return 0;
} catch (const Error&) {
    // `eval "$(…)"` ignores the exit code, and would succeed on nothing.
    if (!::isatty(STDOUT_FILENO))
        write_all(STDOUT_FILENO, fmt::format("(exit {})\n", exit_code::refused), "the output");
    throw;
}

}  // namespace

void add_env_command(CommandLine& line) {
    auto& command = line.add("env", "Print the variables that point a shell at a gateway");
    auto& options = command.state<EnvOptions>();
    command.description =
        "For a container that its platform already fences: this makes no fence. It reads the grant from "
        "$POSTERN_GRANT, and sets the proxy, the placeholders and the certificates to trust.";
    command.option("--gateway", "URL", "The gateway, as in https://gateway.example.com:3128", options.gateway)
        .required = true;
    command.option("--folder", "DIR", "Where to write the certificates (default: a new temporary folder)",
                   options.folder);
    command.example(R"x(eval "$(postern env --gateway https://gateway.example.com:3128)")x");
    command.action = [&options] { return print_exports(options); };
}

}  // namespace postern::cli
