#pragma once

#include <array>
#include <string_view>

// The lists behind "hidden" and "protected". docs/security.md repeats them for users.
// "~" is $HOME and the account's home alike, and "~/.config" and "~/.local/share" cover their XDG variables too.
// An entry that starts with an unset variable is left out. So no variable can uncover a file.
namespace postern::launcher::default_paths {

constexpr auto hidden = std::to_array<std::string_view>({
    // Keys and password stores
    "~/.ssh",
    "~/.gnupg/private-keys-v1.d",
    "~/.gnupg/secring.gpg",
    "$GNUPGHOME/private-keys-v1.d",
    "~/.password-store",
    "~/.local/share/keyrings",
    "~/.local/share/kwalletd",
    "~/.config/op",
    "~/.config/sops/age",
    "~/.vault-token",
    "~/.netrc",
    "$NETRC",
    "~/.pgpass",
    "~/.my.cnf",
    "~/.bash_history",
    "~/.zsh_history",
    // Code hosts
    "~/.git-credentials",
    "~/.config/git/credentials",
    "~/.config/gh/hosts.yml",
    "$GH_CONFIG_DIR/hosts.yml",
    "~/.config/hub",
    "~/.config/glab-cli/config.yml",
    // Clouds and clusters
    "~/.aws",
    "$AWS_SHARED_CREDENTIALS_FILE",
    "$AWS_WEB_IDENTITY_TOKEN_FILE",
    "~/.azure",
    "~/.config/gcloud",
    "$CLOUDSDK_CONFIG",
    "$GOOGLE_APPLICATION_CREDENTIALS",
    "~/.kube/config",
    "$KUBECONFIG",
    "~/.docker/config.json",
    "$DOCKER_CONFIG/config.json",
    "~/.config/containers/auth.json",
    "$XDG_RUNTIME_DIR/containers/auth.json",
    "~/.terraform.d/credentials.tfrc.json",
    "~/.config/rclone/rclone.conf",
    "/run/secrets/kubernetes.io",
    // Package registries
    "~/.cargo/credentials",
    "~/.cargo/credentials.toml",
    "$CARGO_HOME/credentials",
    "$CARGO_HOME/credentials.toml",
    "~/.config/pnpm/auth.ini",
    "~/.pypirc",
    "~/.config/pypoetry/auth.toml",
    "~/.local/share/uv/credentials",
    "~/.gem/credentials",
    "~/.local/share/gem/credentials",
    "~/.config/composer/auth.json",
    "~/.cache/huggingface/token",
    "~/.cache/huggingface/stored_tokens",
    "$HF_HOME/token",
    "$HF_HOME/stored_tokens",
    // Coding agents
    "~/.claude.json",
    "~/.claude/.credentials.json",
    "~/.claude.json.backup",
    "~/.claude/backups",
    "$CLAUDE_CONFIG_DIR/.credentials.json",
    "~/.codex/auth.json",
    "~/.codex/.credentials.json",
    "$CODEX_HOME/auth.json",
    "$CODEX_HOME/.credentials.json",
    "~/.gemini/oauth_creds.json",
    "~/.gemini/gemini-credentials.json",
    "~/.gemini/mcp-oauth-tokens.json",
    "~/.gemini/a2a-oauth-tokens.json",
    "~/.gemini/.env",
    "~/.config/github-copilot",
    "~/.local/share/opencode/auth.json",
    // Browsers' cookies and passwords
    "~/.mozilla/firefox",
    "~/.config/google-chrome",
    "~/.config/chromium",
    "~/.config/mozilla",
    "~/.config/BraveSoftware",
    "~/.config/microsoft-edge",
    "~/snap/firefox",
    "~/snap/chromium",
    "~/.var/app",
    // What root could otherwise read
    "/etc/shadow",
    "/etc/shadow-",
    "/etc/ssl/private",
    "/etc/ssh/ssh_host_ecdsa_key",
    "/etc/ssh/ssh_host_ed25519_key",
    "/etc/ssh/ssh_host_rsa_key",
});

// Like a home, these hold much else besides credentials. Showing one, or a folder above it, uncovers none of them.
constexpr auto mixed = std::to_array<std::string_view>(
    {"~/.config", "~/.local/share", "~/.claude", "$CLAUDE_CONFIG_DIR", "~/.codex", "$CODEX_HOME", "~/.gemini"});

// A private key may have any name, so all of ~/.ssh is hidden but for the names that end like this.
constexpr auto public_in_ssh =
    std::to_array<std::string_view>({"config", "config.d", "conf.d", "known_hosts", "allowed_signers", ".pub"});

// Read for core.hooksPath and includes.
constexpr auto git_user_settings =
    std::to_array<std::string_view>({"/etc/gitconfig", "~/.gitconfig", "~/.config/git/config", "$GIT_CONFIG_GLOBAL"});

// Read-only in the workspace. A new one is not held: it has no effect until `postern trust`.
constexpr std::string_view project_policy = ".postern.yaml";

// postern's own folders, besides those in use for this run.
constexpr auto own = std::to_array<std::string_view>(
    {"/etc/postern", "~/.config/postern", "~/.local/state/postern", "~/.cache/postern"});

// The devices that every fence has.
constexpr auto devices =
    std::to_array<std::string_view>({"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"});

// Programs take the absence of these for a lack of hardware, so they are refused aloud until --write names them.
constexpr auto refused_devices =
    std::to_array<std::string_view>({"/dev/kvm", "/dev/fuse", "/dev/dri", "/dev/kfd", "/dev/dxg", "/dev/nvidiactl"});

// Folders of an agent's that hold what it runs.
constexpr auto agent_programs = std::to_array<std::string_view>({"hooks", "skills", "commands", "agents"});

// Hidden folders whose entries dotfile managers turn into links. What those lead to is hidden too.
constexpr auto often_linked = std::to_array<std::string_view>({"~/.aws", "~/.azure", "~/.config/gcloud"});

}  // namespace postern::launcher::default_paths
