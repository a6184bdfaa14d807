#include "base/token_free.hpp"

#include <doctest/doctest.h>

using namespace postern;

TEST_CASE("each way of writing a token goes") {
    for (const std::string line :
         {"//npm.test/:_authToken=hush", "_auth = hush", "//npm.test/:_password=\"hush\"",
          "  //npm.test/:_AUTHTOKEN = hush", "; //old.test/:_authToken=hush", "\xEF\xBB\xBF_authToken=hush",
          "    npmAuthToken: hush", "npmAuthIdent: \"a:hush\"", R"("//npm.test/:_authToken" "hush")", "_authToken hush",
          R"(scope = { token = "hush", url = "x" })", "signing.password=hush", "_authToken=${A}hush${B}",
          "key=\"-----BEGIN hush\""})
        CHECK_MESSAGE(without_tokens("a=1\r\n" + line + "\r\nb=2").find("hush") == std::string::npos, line);
}

TEST_CASE("settings stay, byte for byte") {
    const std::string settings =
        "registry=https://npm.test:8443/\r\nalways-auth=true\n//npm.test/:_authToken=${NPM_TOKEN}\n"
        "@token:registry=https://a.test/\n# the token is in the "
        "vault\nkeyfile=/a\nproxy=http://u:${WORD}@p.test\n\nlast";
    CHECK(without_tokens(settings) == settings);
    CHECK(without_tokens("").empty());
}

TEST_CASE("a URL loses its login and keeps the rest") {
    CHECK(without_tokens("index-url = https://me:hush@a.test/simple https://u:p@ss@b.test\n") ==
          "index-url = https://a.test/simple https://b.test\n");
}

TEST_CASE("Maven's passwords are emptied") {
    CHECK(without_tokens("<id>a</id><password>hush</password><password>${env.WORD}</password>\n") ==
          "<id>a</id><password></password><password>${env.WORD}</password>\n");
}

TEST_CASE("git's settings keep their helpers and their signing key") {
    const std::string kept =
        "signingKey = 0A46826A\nhelper = !f() { echo password=$GH_TOKEN; }; f\nhelper = !echo password=$(cat a)\n";
    CHECK(without_tokens(kept + "extraheader = AUTHORIZATION: basic aHVzaA==\npassword=$hush\n") == kept);
}

TEST_CASE("names, switches and paths that only end like a token's name stay") {
    const std::string kept = "\tname = Mickey Mouse\nsingleKey = true\nsslKey = ~/client\nsslKey = /etc/client.pem\n";
    CHECK(without_tokens(kept + "helper = !tool --token hush\nkey = /hush+base64\n") == kept);
}
