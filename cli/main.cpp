#include <openssl/crypto.h>

#include <exception>

#include "base/process/exit_codes.hpp"
#include "base/process/process_setup.hpp"
#include "base/say.hpp"
#include "cli/commands.hpp"

int main(int argc, char** argv) {
    using namespace postern;
    using namespace postern::cli;
    try {
        reserve_standard_descriptors();
        OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, nullptr);  // freeing its tables would delay the exit
        if (const auto code = run_as_inner_program({argv, argv + argc})) return *code;
        CommandLine line;
        // In the order of --help.
        add_run_command(line);
        add_explain_command(line);
        add_status_command(line);
        add_stop_command(line);
        add_doctor_command(line);
        add_trust_command(line);
        add_approve_command(line);
        add_audit_command(line);
        add_cache_command(line);
        add_import_command(line);
        add_presets_command(line);
        add_keygen_command(line);
        add_serve_command(line);
        add_grant_command(line);
        add_env_command(line);
        add_generate_command(line);
        return line.run({argv + 1, argv + argc});
    } catch (const std::bad_alloc&) {
        say("out of memory");
    } catch (const std::exception& error) {
        say(error.what());
    }
    return exit_code::refused;
}
