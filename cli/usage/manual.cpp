#include "cli/usage/manual.hpp"

#include "base/text.hpp"
#include "cli/usage/help.hpp"

namespace postern::cli {
namespace {

constexpr std::string_view manual_opening = R"(.TH POSTERN 1 "" "postern )" POSTERN_VERSION R"(" "User Commands"
.nh
.ad l
.SH NAME
postern \- run a command behind a filtering egress proxy that masks its secrets
.SH SYNOPSIS
.B postern run
.RI [ options ]
.B \-\-
.IR COMMAND ...
.SH DESCRIPTION
The command reaches only the hosts that you name, uses API keys that it cannot read, and leaves a log of where it went.
postern needs no daemon and no root.
.SH COMMANDS
)";

constexpr std::string_view manual_closing = R"(.SH EXIT STATUS
.B postern run
ends as its command did, except:
.TP
.B 77
The command exited 0 although something was blocked that no deny rule foresaw, or a file was held.
.TP
.B 125
postern failed or refused. The command did not run, or was stopped.
.TP
.BR 126 ", " 127
The command cannot be run, or is not found.
.SH ENVIRONMENT
No variable loosens the policy.
.TP
.BR SSL_CERT_FILE ", " SSL_CERT_DIR
Whom postern trusts for origins.
.TP
.BR HTTPS_PROXY ", " HTTP_PROXY ", " NO_PROXY
A company proxy to go through.
.TP
.B POSTERN_GRANT
The grant for a gateway.
.SH FILES
.TP
.IR /etc/postern/policy.yaml ", " $XDG_CONFIG_HOME/postern/policy.yaml ", " .postern.yaml
The policy's layers, lowest first.
.TP
.I $XDG_STATE_HOME/postern
Audit logs and trust records.
.TP
.I $XDG_CACHE_HOME/postern
The caches of each project.
)";

// One line that roff cannot take for a request.
std::string roff_line(std::string_view text) {
    std::string line = "\\&";
    for (const char letter : text) {
        switch (letter) {
            case '\\':
                line += "\\e";
                break;
            case '-':
                line += "\\-";
                break;
            case '\'':
                line += "\\(aq";
                break;
            case '`':
                line += "\\(ga";
                break;
            default:
                line += letter;
        }
    }
    return line + '\n';
}

std::string manual_section(const Subcommand& command) {
    auto page = ".SS " + roff_line(synopsis(command)) + roff_line(command.summary + '.');
    for (const auto paragraph : split_list(command.description, '\n')) page += ".PP\n" + roff_line(paragraph);
    for (const auto& parameter : command.parameters) {
        page += ".TP\n.B " + roff_line(spelling(parameter)) + roff_line(explanation(parameter));
    }
    for (const auto& example : command.examples) {
        page += ".PP\n.EX\n" + (example.meaning.empty() ? "" : roff_line("# " + example.meaning));
        page += roff_line(example.line) + ".EE\n";
    }
    return page;
}

}  // namespace

std::string manual_page(const CommandLine& line) {
    std::string page(manual_opening);
    for (const auto& command : line.subcommands()) {
        if (!command.hidden) page += manual_section(command);
    }
    return page.append(manual_closing);
}

}  // namespace postern::cli
