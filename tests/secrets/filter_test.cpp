#include "secrets/settings/filter.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <doctest/doctest.h>
#include <fmt/core.h>

#include "base/error.hpp"
#include "proxy/masking/vault/keyring.hpp"
#include "secrets/settings/sourced_files.hpp"

using namespace postern;

namespace {

std::string filtered(std::string_view name, std::string_view text, const secrets::SettingsFilter& filter = {}) {
    const auto format = secrets::format_of(name, text);
    return filter.copy_of(text, format, secrets::read_settings(format, text));
}

// In `text`, each credential stands between « and ». Those must change, and nothing else may.
void check_filter(std::string_view name, const std::string& marked) {
    for (const bool as_on_windows : {false, true}) {
        auto rest = as_on_windows ? "\xef\xbb\xbf" + boost::replace_all_copy(marked, "\n", "\r\n") : marked;
        const auto text = boost::replace_all_copy(boost::replace_all_copy(rest, "«", ""), "»", "");
        auto copy = filtered(name, text);
        INFO(copy);
        REQUIRE(copy.size() == text.size());
        CHECK_NOTHROW(filtered(name, copy));
        for (auto open = rest.find("«"); open != std::string::npos; open = rest.find("«")) {
            rest.erase(open, 2);
            const auto size = rest.find("»") - open;
            rest.erase(open + size, 2);
            CHECK(copy.substr(open, size) != text.substr(open, size));
            copy.replace(open, size, text, open, size);
        }
        CHECK(copy == text);
    }
}

}  // namespace

TEST_CASE("a shell script loses its credentials however they are quoted") {
    check_filter(".bashrc", R"sh(# it's old: export DB_PASSWORD=«hunter-two»
export API_KEY=«plainword» EDITOR=vi; declare -x A_TOKEN="«two words»" B_SECRET='«pa$$;w"ord»'
readonly C_TOKEN=$'«it\'s mine»' D_PASS=«one\ two»"«three»"
PGPASSWORD=«s3cret» psql; API_KEYS=(«first1234» "«second1234»")
: "${NPM_TOKEN:=«fallback»}"; export GH_TOKEN=${GH_TOKEN:-«another»} AUTH_TOKEN="Bearer «word»"
export LONG_SECRET="«first line»
  «second line»"
alias api='curl -H "Authorization: Bearer «abcdef»" -u me:«pass12345» https://me:«pw»@example.test'
export ANY=ghp_«Zq81mKw7Lr2Xt6Bn0Kc5Vd9» MY_TOKEN=$(echo «WnE4MW1LdzdMcjJYdDZCbjA» | base64 -d)
cat <<EOF
don't
EOF
npm config set //npm.test/:_authToken «abc123def456»
export OPENAI=«Zq81mKw7Lr2Xt6Bn0Kc5Vd9Qa3Hj» CLIENT_ID=Zq81mKw7Lr2Xt6Bn0Kc5Vd9Qa3Hj NAME=ThisIsOneLongCamelCaseName
alias a='mysql -u root -p«word»; echo «Zq81mKw7Lr2Xt6Bn0Kc5Vd9Qa3Hj» | cat'
sshpass -p «word» ssh a; pip install -i https://a.test/«Zq81mKw7Lr2Xt6Bn0Kc5Vd9Qa3Hj»/simple
mkdir -p folder; export GPG_KEY_ID=3AA5C34371567BD2 CHANNEL=https://a.test/t/«ab-12345678-1234-4abc-9def-123456789abc»/a
export LAST_TOKEN=«lastword»
)sh");
    check_filter("config.fish",
                 "set -gx API_KEY '«it\\'s mine»' # don't\nset -x A_TOKEN (cat ~/a)\nset B_PASS «word»\n");
}

TEST_CASE("a shell script keeps what only looks like a credential") {
    check_filter(".zshrc", R"sh(export GH_TOKEN=$(gh auth token) NPM_TOKEN="$OTHER" A_KEY="${B:-}" C_TOKEN=`cat ~/a`
export SSH_KEY=~/.ssh/id KEY_FILE=/srv/a GPG_KEY="$DIR/key.asc" KEYTIMEOUT=1 USE_TOKEN=false TOKEN_TTL=3600
export PASSWORD_STORE_DIR=$HOME/.pass npm_config_update_notifier=false DB=postgres://app:app@localhost:5432/app
key[Up]="\e[A"; local pat='^v[0-9]+' key=value; for token in first second; do echo "token=" "$token"; done
# password: the one from the wiki
x=$((1 << 2)); y=${#z}; case $- in *i*) ;; *) return;; esac; url=https://$USER:$PASS@example.test
grep -e '-----BEGIN RSA PRIVATE KEY-----' file | cut -d"=" -f2
)sh");
}

TEST_CASE(".env is read as dotenv libraries read it") {
    check_filter(".env.local", R"(PORT=3000
NAME=it's me
export DB_PASSWORD = «two words#1» # comment
A_KEY="«say \"hi\"»" # comment
B_KEY='«first»
«second»'
# OLD_API_KEY=«abc123def456»
URL=postgres://app:«pa/ss»@db.example.test/app
LOCAL=redis://:word@127.0.0.1:6379
HOOK=https://hooks.slack.com/services/«T000»/«B000»/«XXXX»
REDIS_PASSWORD=word
APP_KEY=base64:«abcdefgh=»
C_TOKEN=${OTHER}
CERT="-----BEGIN PRIVATE KEY-----\n«MIIEvQIBADAN»\n«abcd==»\n-----END PRIVATE KEY-----\n"
)");
}

TEST_CASE("a URL loses only its login, whatever its user and host are called") {
    for (const std::string user : {"gitlab-ci-token", "oauth2", "x-access-token", "x-token-auth", "__token__"}) {
        const auto url = "https://" + user + ":«abcdefgh12345678»@a.test/acme/shop.git";
        check_filter("pip.conf", fmt::format("[global]\nindex-url = {0}\n# {0}?token=«abc123def456»\n", url));
        check_filter(".bashrc", "git clone " + url + "\n");
        const auto section = "[url \"https://" + user + ":abcdefgh12345678@a.test/\"]\n";
        CHECK(filtered(".gitconfig", section) == "[url \"https://a.test/\"]\n");
    }
    check_filter(".env", R"(A=http://auth:8080/realms/main
B=https://me:«word»@token-service:8443/api/v1
C=https://token:@a1.test/simple
D=https://token:«abcdefgh12345678»@localhost/a
E=https://token:«123/abcdefgh@a.test»
)");
}

TEST_CASE("what is no secret stays, unless it starts as one") {
    check_filter(".env", R"(S3_KEY=data/a.csv
EOS_TOKEN=</s>
PAD_TOKEN="[PAD]"
SHEET=https://docs.google.com/spreadsheets/d/1Zq81mKw7Lr2Xt6Bn0Kc5Vd9Qa3Hj/edit
STRIPE_KEY=pk_live_Zq81mKw7Lr2Xt6Bn0Kc5Vd9
VITE_PUBLISHABLE_KEY=Zq81mKw7Lr2Xt6Bn0Kc5Vd9
NEXT_PUBLIC_MAP_TOKEN=Zq81mKw7Lr2Xt6Bn0Kc5Vd9
NEXT_PUBLIC_A_KEY=sk_live_«Zq81mKw7Lr2Xt6Bn0Kc5Vd9»
NEXT_PUBLIC_B_KEY=ghp_«shortword»
NEXT_PUBLIC_DB=postgres://app:«word»@db.test/app
UNPUBLISHABLE_KEY=«Zq81mKw7Lr2Xt6Bn0Kc5Vd9»
BOTH_KEY=«pk_live_Zq81mKw7Lr2Xt6Bn0Kc5Vd9,otherword»
OTHER=https://docs.google.com.a.test/d/«1Zq81mKw7Lr2Xt6Bn0Kc5Vd9Qa3Hj»/edit
A_KEY=«Zq81mKw7Lr2Xt6Bn0Kc5Vd9/a.csv»
DB_PASS=«data/a.csv»
A_PASS=pk_live_«Zq81mKw7Lr2Xt6Bn0Kc5Vd9»
A_TOKEN=«<abc123def>»
A_PASSWORD=«<word>»
)");
}

TEST_CASE("a bot's token is found in a URL and by itself") {
    const std::string token = "«123456789»:«AAZq81mKw7Lr2-t6Bn0Kc5Vd9_a3HjYp70n»";
    check_filter("notify.sh", "curl https://api.telegram.org/bot" + token + "/sendMessage\nBOT=" + token + "\n");
}

TEST_CASE("lines of names and values") {
    check_filter(".npmrc", R"(registry=https://npm.test:8443/
//npm.test/:_authToken=«hush»
  //npm.test:8443/:_password = "«hush word»"
_auth=«hush»
; //old.test/:_authToken=«hushed»
//secret.test/:always-auth=true
@token:registry=https://a.test/
//a.test/:_authToken=${NPM_TOKEN:-}
//b.test/:_authToken=${A}«hush»${B}
proxy=http://u:${WORD}@p.test
)");
    check_filter(".yarnrc", "\"//npm.test/:_authToken\" \"«hush»\"\n_authToken «hush»\nlastUpdateCheck 1700000000\n");
    check_filter("gradle.properties",
                 "nexusPass=«a #b»\nrepoPassword:«word»\nsigningKey=«first»\\\n  «second»\nmore=1\n");
    check_filter("pip.conf",
                 "[global]\nindex-url = https://me:«hush»@a.test/simple\npassword =\n    «hush»\nretries = 3\n");
    check_filter(".ssh/config",
                 "Host a\n  PasswordAuthentication no\n  HostKeyAlgorithms +ssh-rsa\n  IdentityFile ~/k\n");
    check_filter(".netrc", "machine a login me password «word» machine b password\n \"«two words»\"\n");
    check_filter(".pgpass", "a:5432:*:me:«word»\n\\:\\:1:*:d\\:b:you:«other»\n");
    check_filter("init.lua", "vim.g.api_key = '«abcd efg»'\nlocal token = os.getenv('A')\nkey = '<C-j>'\n");
}

TEST_CASE("git's settings lose the logins that git would send unasked") {
    const std::string kept =
        "[user]\n\tname = Mickey Mouse\n\tsigningKey = 0A46826A\n[a]\n\tsingleKey = true\n\tsslKey = /etc/client.pem\n"
        "\thelper = !f() { echo password=$GH_TOKEN; }; f\n\thelper = !echo password=$(cat a)\n";
    CHECK(
        filtered(".gitconfig", kept + "extraheader = AUTHORIZATION: basic aHVzaA==\n[url \"https://x:y@a.test/\"]\n") ==
        kept + "extraheader = \n[url \"https://a.test/\"]\n");
    check_filter(".gitconfig", kept + "[github]\n\ttoken = «word»\n\thelper = !echo password=«word»\n");
}

TEST_CASE("JSON, TOML, YAML and XML are read by their structure") {
    check_filter("settings.json", R"({ // "apiKey": "«older»"
  "env": {"ANTHROPIC_API_KEY": "«a\"b\u00e9»", "MAX_OUTPUT_TOKENS": "32000", "DB_PASS": «123456», "A_TOKEN": "${A}"},
  "apiKeyHelper": "~/bin/key.sh", "key": "ctrl+k", "split": ["token=", "x"], /* é */
  "args": ["--api-key", "«word»", "-e", "A_TOKEN=«word»"], "list": [{"name": "MY_SECRET", "value": "«word»"}],
  "tokens": {"github.com": "«Zq81mKw7Lr2Xt6Bn0Kc5»", "account_id": "0b1c2d3e-4f5a-6b7c-8d9e-0f1a2b3c4d5e"},
  "url": "https:\/\/me:«word»@a.test", "headers": {"Authorization": "Bearer «word»"},
})");
    check_filter("config.toml", R"(model_auto_compact_token_limit = 200000 # it's "big
[model_providers."my one"]
env_key = "OPENAI_API_KEY"
env = { A_TOKEN = '«wo"rd»', B = "b" }
registry.token = """
«first»\
  «second»"""
[[a]]
passwords = [
  "«one1»", # comment
  "«two2»",
]
key_since = 1979-05-27T07:32:00Z
)");
    check_filter(".yarnrc.yml", R"(név: &word «héllo»
npmAuthToken: >- # comment
  «first»
  «second»
scopes:
  a: {npmAuthIdent: "«me:word»", npmAlwaysAuth: true}
  b:
    password: *word
    token: !!str &other '«it''s»'
    npmAuthToken: "${NPM_TOKEN:-}"
    secret:
next: 1
)");
    check_filter("settings.xml", R"(<?xml version="1.0"?><settings><!-- <password>«older»</password> -->
<property><name>Private-Token</name><value>«word»</value></property><property><name>a</name><value>kept</value></property>
<password>
  «a&amp;b»
</password><passphrase><![CDATA[«<word>»]]></passphrase><password>${env.WORD}</password>
<add key="ClearTextPassword" value="«word»"/><add key="Username" value="someone"/></settings>
)");
}

TEST_CASE("what cannot be followed is refused") {
    const std::vector<std::pair<std::string, std::string>> files{
        {"a.json", "{\"a\": "},
        {"a.toml", "a = \"b\nc = 1"},
        {"a.yaml", "a: [b"},
        {"a.xml", "<a><b></a>"},
        {".bashrc", "echo 'a"},
        {".env", std::string("\xff\xfe\x41\0", 4)},
        {"a.toml", "a = " + std::string(100000, '[')},
        {"a.yaml", std::string(100000, '[')},
        {".bashrc", boost::replace_all_copy(std::string(100000, 'a'), "a", "$(")}};
    for (const auto& file : files) CHECK_THROWS_AS(filtered(file.first, file.second), Error);
}

TEST_CASE("a secret's value becomes its placeholder, and a credential beside it is still replaced") {
    const std::string value = "Zq81mKw7Lr2Xt6Bn0Kc5Vd9";
    const auto spec = std::make_shared<policy::SecretSpec>(policy::SecretSpec{.name = "A"});
    const std::vector<masking::Secret> all{{spec, "A", "A", {}, masking::SecretText(std::string(value))}};
    const secrets::SettingsFilter filter{masking::Vault(std::make_shared<masking::Keyring>(all)), {"ODD"}, {"P_KEY"}};
    const auto placeholder = filter.vault.variables().front().placeholder;
    CHECK(filtered(".env", "X=" + value + "\nX_TOKEN=me:" + value + "\nP_KEY=passed", filter) ==
          "X=" + placeholder + "\nX_TOKEN=me:" + placeholder + "\nP_KEY=passed");
    const auto copy = filtered(".env", "X_TOKEN=" + value + ",otherword\nODD=thirdword", filter);
    CHECK(copy.starts_with("X_TOKEN=" + placeholder));
    CHECK(copy.find("word") == std::string::npos);
    CHECK_FALSE(filter.has_other_credential("HEADER", "Authorization: Bearer " + value));
    CHECK(filter.has_other_credential("URLS", "https://a:" + value + "@a.test https://b:word@b.test"));
}

TEST_CASE("sourced files are worked out through variables, defaults and loops") {
    const std::string script = R"sh([ -f ~/.a ] && . ~/.a; if true; then source "$HOME/.b"; fi
DIR="${NOT_SET_HERE:-$HOME/.dir}"; \. "$DIR/c"; for f in ~/.d "${HOME}"/.e; do . $f; done
. "$(dirname "$0")/f"; . "$(brew --prefix)/g"; . relative; echo . ~/.h; . ~/*/*.sh
for g (~/.i(N)) source $g)sh";
    const auto settings = secrets::read_shell(script, secrets::Shell::posix);
    CHECK(secrets::SourcedFiles("/h").named_in(settings, secrets::Shell::posix, "/h/dots/rc") ==
          std::vector<std::string>{"/h/.a", "/h/.b", "/h/.dir/c", "/h/.d", "/h/.e", "/h/dots/f", "/h/.i"});
}
