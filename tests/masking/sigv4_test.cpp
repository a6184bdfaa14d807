#include "proxy/masking/request/sigv4.hpp"

#include "base/digest.hpp"
#include "proxy/masking/matching/encoding.hpp"
#include "tests/masking/support.hpp"

// The keys, requests and signatures are Amazon's: from the AWS Signature Version 4 test suite, and from the examples
// in the Amazon S3 API Reference.

namespace postern::testing {
namespace {

const std::string suite_key = "wJalrXUtnFEMI/K7MDENG+bPxRfiCYEXAMPLEKEY";
const std::string s3_key = "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY";
const std::string s3_key_id = "AKIAIOSFODNN7EXAMPLE";
const std::string empty_hash = sha256_hex("");

struct Vector {
    std::string name;
    std::string method;
    std::string target;
    FieldList fields;
    std::string signature;
};

std::string signature_of(const Vector& vector, const std::string& host, const std::string& scope,
                         const std::string& key) {
    http::RequestHead head = request_with(vector.fields, vector.target);
    head.method = vector.method;
    head.authority = host;
    masking::SigV4Claim claim{"AWS4-HMAC-SHA256", "ID", scope + "/aws4_request", "host"};
    for (const http::Field field : head.fields) claim.signed_headers.append(";").append(field.name);
    head.fields.add("User-Agent", "not signed");
    const auto payload = head.fields.find("x-amz-content-sha256").value_or(empty_hash);
    const std::string authorization = masking::sigv4_authorization(head, claim, payload, key);
    return authorization.substr(authorization.rfind('=') + 1);
}

masking::Vault aws_vault() {
    policy::SecretSpec spec = spec_for("AWS");
    spec.sign = policy::Signing::aws_sigv4;
    std::vector secrets{secret_of(spec, s3_key_id), secret_of(spec, s3_key), secret_of(spec, token)};
    secrets[0].role = masking::SecretRole::aws_key_id;
    secrets[0].label = "id";
    secrets[1].role = masking::SecretRole::aws_secret_key;
    secrets[2].label = "session";
    return masking::Vault(std::make_shared<masking::Keyring>(secrets));
}

http::RequestHead signed_by(const std::string& key_id, FieldList fields,
                            const std::string& algorithm = "AWS4-HMAC-SHA256") {
    fields.emplace_back("X-Amz-Date", "20130524T000000Z");
    fields.emplace_back("Authorization", algorithm + " Credential=" + key_id +
                                             "/20130524/us-east-1/s3/aws4_request,SignedHeaders=content-length;host;"
                                             "transfer-encoding;x-amz-date;x-amz-security-token,Signature=00");
    return request_with(fields);
}

}  // namespace

TEST_CASE("SigV4 gives the signatures of AWS's test suite") {
    const FieldList repeated{{"My-Header1", "value2"}, {"My-Header1", "value2"}, {"My-Header1", "value1"}};
    const FieldList spaced{{"My-Header1", " value1"}, {"My-Header2", " \"a   b   c\""}};
    const std::string vanilla = "5fa00fa31553b73ebf1942676e86291e8372ff2a2260956d9b8aae1d763fbf31";
    // clang-format off
    const std::vector<Vector> vectors{
        {"get-vanilla", "GET", "/", {}, vanilla},
        {"get-relative", "GET", "/example/..", {}, vanilla},
        {"get-slash", "GET", "//", {}, vanilla},
        {"get-vanilla-query-order-key-case", "GET", "/?Param2=value2&Param1=value1", {},
         "b97d918cfa904a5beff61c982a1b6f458b799221646efd99d3219ec94cdf2500"},
        {"get-vanilla-utf8-query", "GET", "/?\u1234=bar", {},
         "2cdec8eed098649ff3a119c94853b13c643bcf08f8b0a1d91e12c9027818dd04"},
        {"get-utf8", "GET", "/\u1234", {}, "8318018e0b0f223aa2bbf98705b62bb787dc9c0e678f255a891fd03141be5d85"},
        {"get-space", "GET", "/example space/", {}, "652487583200325589f1fba4c7e578f72c47cb61beeca81406b39ddec1366741"},
        {"get-header-key-duplicate", "GET", "/", repeated,
         "c9d5ea9f3f72853aea855b47ea873832890dbdd183b4468f858259531a5138ea"},
        {"get-header-value-trim", "GET", "/", spaced,
         "acc3ed3afb60bb290fc8d2dd0098b9911fcaa05412b367055dee359757a9c736"},
        {"post-vanilla", "POST", "/", {}, "5da7c1a2acd57cee7505fc6676e4e544621c30862966e37dddb68e92efbe5d6b"},
        {"post-vanilla-query", "POST", "/?Param1=value1", {},
         "28038455d6de14eafc1f9222cf5aa6f1a96197d7deb8263271d420d138af7f11"}};
    // clang-format on
    for (Vector vector : vectors) {
        vector.fields.emplace_back("X-Amz-Date", "20150830T123600Z");
        CHECK_MESSAGE(
            signature_of(vector, "example.amazonaws.com", "20150830/us-east-1/service", suite_key) == vector.signature,
            vector.name);
    }
}

TEST_CASE("SigV4 gives the signatures of the S3 reference") {
    const std::pair<std::string, std::string> no_body{"x-amz-content-sha256", empty_hash};
    const FieldList put{{"Date", "Fri, 24 May 2013 00:00:00 GMT"},
                        {"x-amz-storage-class", "REDUCED_REDUNDANCY"},
                        {"x-amz-content-sha256", sha256_hex("Welcome to Amazon S3.")}};
    // clang-format off
    const std::vector<Vector> vectors{
        {"GET object", "GET", "/test.txt", {{"Range", "bytes=0-9"}, no_body},
         "f0e8bdb87c964420e857bd35b5d6ed310bd44f0170aba48dd91039c6036bdb41"},
        {"PUT object", "PUT", "/test$file.text", put,
         "98ad721746da40c64f1a55b78f14c238d841ea1380cd77a1b5971af0ece108bd"},
        {"GET lifecycle", "GET", "/?lifecycle", {no_body},
         "fea454ca298b7da1c68078a5d1bdbfbbe0d65c699e0f91ac7a200a0136783543"},
        {"list objects", "GET", "/?max-keys=2&prefix=J", {no_body},
         "34b48302e7b5fa45bde8084f4b7868a86f0a534bc59db6670ed5711ef69dc6f7"}};
    // clang-format on
    for (Vector vector : vectors) {
        vector.fields.emplace_back("x-amz-date", "20130524T000000Z");
        CHECK_MESSAGE(
            signature_of(vector, "examplebucket.s3.amazonaws.com", "20130524/us-east-1/s3", s3_key) == vector.signature,
            vector.name);
    }
}

TEST_CASE("a request is signed again over what the origin gets, and the secret key is never sent") {
    masking::Vault vault = aws_vault();
    http::RequestHead head = signed_by(placeholder_in(vault), {{"X-Amz-Security-Token", placeholder_in(vault, 2)},
                                                               {"X-Api-Key", placeholder_in(vault, 1)}});
    head.has_body = true;
    masking::ExchangeMask mask = exchange_with(vault);
    REQUIRE(mask.swap_request(head).gather_up_to > 0);
    std::string body = "a=b";
    mask.complete_request(head, body);

    const masking::SigV4Claim claim{"AWS4-HMAC-SHA256", s3_key_id, "20130524/us-east-1/s3/aws4_request",
                                    "content-length;host;x-amz-date;x-amz-security-token"};
    CHECK(field_of(head, "authorization") == masking::sigv4_authorization(head, claim, sha256_hex("a=b"), s3_key));
    CHECK(holds(field_of(head, "authorization"), "SignedHeaders=" + claim.signed_headers + ","));
    CHECK(field_of(head, "x-amz-security-token") == token);
    CHECK_FALSE(holds(head.fields.text(), s3_key));
}

TEST_CASE("a body with a declared hash streams, and what cannot be signed again is refused") {
    masking::Vault vault = aws_vault();
    const std::string key_id = placeholder_in(vault);
    const auto outcome = [&](http::RequestHead head) -> std::string {
        head.has_body = true;
        const masking::RequestPlan plan = exchange_with(vault).swap_request(head);
        if (plan.refusal) return plan.refusal->why;
        return plan.gather_up_to == 0 && holds(field_of(head, "authorization"), s3_key_id) ? "streamed" : "not signed";
    };
    const auto with_payload = [&](const char* hash) {
        return outcome(signed_by(key_id, {{"x-amz-content-sha256", hash}}));
    };
    CHECK(with_payload("UNSIGNED-PAYLOAD") == "streamed");
    CHECK(with_payload("STREAMING-UNSIGNED-PAYLOAD-TRAILER") == "streamed");
    CHECK(holds(with_payload("STREAMING-AWS4-HMAC-SHA256-PAYLOAD"), "each chunk"));
    CHECK(holds(outcome(signed_by(key_id, {}, "AWS4-ECDSA-P256-SHA256")), "algorithm"));
    CHECK(holds(outcome(request_with({}, "/?X-Amz-Credential=" + key_id + "%2F20130524")), "presigned"));
    CHECK(holds(outcome(request_with({{"Authorization", "AWS " + key_id + ":c2ln"}})), "before 4"));
    CHECK(outcome(signed_by("AKIASOMEONEELSESKEY2", {{"x-amz-content-sha256", "UNSIGNED-PAYLOAD"}})) == "not signed");
}

}  // namespace postern::testing
