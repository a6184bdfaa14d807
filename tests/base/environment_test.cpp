#include "base/process/environment.hpp"

#include <doctest/doctest.h>

#include "base/credentials/credentials.hpp"

using namespace postern;

TEST_CASE("a credential's word counts in any case and place") {
    for (const std::string name :
         {"GITHUB_TOKEN", "token", "Api_Key", "AWS_SECRET_ACCESS_KEY", "DB_PASS", "GH_PAT", "KEY2", "PGPASSWORD",
          "npm_config__authToken", "my.secret", "stripeKey", "DB_pAsS", "MYSQL_PWD"})
        CHECK_MESSAGE(looks_like_credential(name, "value"), name);
}

TEST_CASE("ordinary variables pass") {
    for (const std::string name :
         {"PATH", "PWD", "KEYBOARD", "MONKEY", "COMPAT", "SSH_ASKPASS", "TOKENIZERS_PARALLELISM", "MAX_OUTPUT_TOKENS",
          "GIT_CONFIG_KEY_0", "SSH_AUTH_SOCK", ""})
        CHECK_FALSE_MESSAGE(looks_like_credential(name, "value"), name);
}

TEST_CASE("a URL counts if it has a password") {
    for (const std::string value :
         {"postgres://app:word@db/app", "redis://:word@cache", "-i https://a.test https://u:p@b.test/",
          "amqp://u:p#1@queue", "postgres://db/app?user=u&password=word", "Host=db;Password=word"})
        CHECK_MESSAGE(looks_like_credential("URL", value), value);
    for (const std::string value :
         {"https://example.test:8443/@scope", "ssh://git@example.test:22/x", "http://[::1]:80", "git@example.test:x",
          "://", "ftp://user:@example.test", "db?password="})
        CHECK_FALSE_MESSAGE(looks_like_credential("URL", value), value);
}

TEST_CASE("withholding names what it removed and spares what is passed") {
    Environment environment{{"B_KEY", "word"}, {"A_TOKEN", "2"}, {"C_KEY", "word"}, {"EDITOR", "vi"}};
    CHECK(withhold_credentials(environment, {"C_KEY"}) == std::vector<std::string>{"A_TOKEN", "B_KEY"});
    CHECK(environment == Environment{{"C_KEY", "word"}, {"EDITOR", "vi"}});
}

TEST_CASE("some names count only with a value that could be a credential") {
    for (const auto* name : {"API_KEYS", "X_CREDENTIALS", "NPM_AUTH"}) CHECK(looks_like_credential(name, "0123456789"));
    CHECK_FALSE(looks_like_credential("GOOGLE_APPLICATION_CREDENTIALS", "/etc/service.json"));
    CHECK_FALSE(looks_like_credential("npm_config_always_auth", "true"));
    CHECK(looks_like_credential("REMOTE", "https://ghp_0123456789abcdefghij@example.test/a.git"));
}

TEST_CASE("a token, a header or a private key counts under any name") {
    for (const std::string value : {"ghp_Zq81mKw7Lr2Xt6Bn0Kc5Vd9", "--opt=sk-ant-api03-Zq81mKw7Lr2Xt6Bn0",
                                    "X-Api-Key: word", "Bearer abc123def456", R"({"password":"word"})",
                                    "-----BEGIN EC PRIVATE KEY-----\nMHcCAQEE\n-----END EC PRIVATE KEY-----"})
        CHECK_MESSAGE(looks_like_credential("ANY", value), value);
    for (const std::string value : {"npm_package_dependencies_base64_js", "*.key=00;35:*.pat=01", "--sort-key=name",
                                    "sk-learn-is-a-library-name", "postgres://app:app@localhost/app"})
        CHECK_FALSE_MESSAGE(looks_like_credential("ANY", value), value);
}

TEST_CASE("git's numbered settings stay consistent") {
    Environment environment{
        {"GIT_CONFIG_COUNT", "3"},      {"GIT_CONFIG_KEY_0", "url.https://me:word@a.test/.insteadOf"},
        {"GIT_CONFIG_VALUE_0", "a:"},   {"GIT_CONFIG_KEY_1", "github.token"},
        {"GIT_CONFIG_VALUE_1", "word"}, {"GIT_CONFIG_KEY_2", "user.name"},
        {"GIT_CONFIG_VALUE_2", "Me"}};
    withhold_credentials(environment, {});
    CHECK(environment ==
          Environment{{"GIT_CONFIG_COUNT", "1"}, {"GIT_CONFIG_KEY_0", "user.name"}, {"GIT_CONFIG_VALUE_0", "Me"}});
}
