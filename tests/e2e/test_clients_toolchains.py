"""Go, Java, cargo, Maven and gh, against mock registries that bear the real names."""

import hashlib
import json

import pytest
from clients import check_http_client, either_version, either_way, git_host, masked
from harness import SECRET, World, machine, services

pytestmark = pytest.mark.slow


@either_way
@either_version
def test_go_program(world: World, start: str, protocols: list[str]) -> None:
    world.write(
        "get.go",
        """
        package main

        import ("io"; "log"; "net/http"; "os")

        func main() {
            request, _ := http.NewRequest("GET", os.Args[1], nil)
            request.Header.Set("Authorization", "Bearer "+os.Getenv("TOKEN"))
            reply, err := http.DefaultClient.Do(request)
            if err != nil || reply.StatusCode != 200 { log.Fatal(reply, err) }
            io.Copy(os.Stdout, reply.Body)
        }
        """,
    )
    assert world.outside("go build -o get get.go", env={"GOCACHE": "/tmp/go-build"}, timeout=300).code == 0
    check_http_client(world, "./get", start, protocols)


def trust_in_java(world: World) -> None:
    keytool = "keytool -importcert -noprompt -keystore ~/cacerts -storetype JKS -storepass changeit -alias test"
    assert world.outside(f"{keytool} -file {world.ca.file}").code == 0
    world.write("/etc/ssl/certs/java/cacerts", world.path("~/cacerts").read_bytes())


@either_version
def test_java_program(world: World, protocols: list[str]) -> None:
    world.write(
        "Get.java",
        """
        import java.net.URI;
        import java.net.http.*;

        class Get {
            public static void main(String[] words) throws Exception {
                var request = HttpRequest.newBuilder(URI.create(words[0]))
                        .header("Authorization", "Bearer " + System.getenv("TOKEN")).build();
                var reply = HttpClient.newHttpClient().send(request, HttpResponse.BodyHandlers.ofString());
                System.out.print(reply.body());
                System.exit(reply.statusCode() == 200 ? 0 : 1);
            }
        }
        """,
    )
    trust_in_java(world)
    assert world.outside("javac Get.java").code == 0
    check_http_client(world, "java Get", "", protocols)


def test_go_builds_with_its_preset(world: World) -> None:
    module, source = "module example.test/pad\n", 'package pad\nconst Word = "padded"\n'
    archive = services.zip_of({"example.test/pad@v1.0.0/go.mod": module, "example.test/pad@v1.0.0/pad.go": source})
    parts = {"list": "v1.0.0\n", "v1.0.0.info": '{"Version": "v1.0.0"}', "v1.0.0.mod": module, "v1.0.0.zip": archive}
    contents = {f"/example.test/pad/@v/{name}": content for name, content in parts.items()}
    world.http("proxy.golang.org", services.files(contents), protocols=["h2", "http/1.1"])
    world.write("go.mod", "module app\ngo 1.19\nrequire example.test/pad v1.0.0\n")
    world.write("main.go", 'package main\nimport "example.test/pad"\nfunc main() { println(pad.Word) }\n')
    result = world.sh("go mod tidy && go run . 2>&1", "--preset", "go", env={"GONOSUMDB": "example.test"}, timeout=300)
    assert (result.code, result.out) == (0, "padded\n")


def crate_registry(world: World, downloads: str, private: bool) -> dict[str, bytes | str]:
    manifest = b'[package]\nname = "padding"\nversion = "1.0.0"\nedition = "2021"\n'
    source = b'pub const WORD: &str = "padded";'
    crate = services.tar_gz({"padding-1.0.0/Cargo.toml": manifest, "padding-1.0.0/src/lib.rs": source})
    entry = {"name": "padding", "vers": "1.0.0", "deps": [], "features": {}, "cksum": hashlib.sha256(crate).hexdigest()}
    dependency = 'padding = { version = "1", registry = "team" }' if private else 'padding = "1"'
    world.write(
        "Cargo.toml", f'[package]\nname = "app"\nversion = "1.0.0"\nedition = "2021"\n[dependencies]\n{dependency}\n'
    )
    world.write("src/main.rs", 'fn main() { println!("{}", padding::WORD); }')
    world.env["PATH"] = f"{machine.TOOLS}/rust/bin:{machine.PATH}"
    return {
        "/config.json": json.dumps({"dl": f"https://{downloads}/crates", "auth-required": private}),
        "/pa/dd/padding": json.dumps(entry),
        "/crates/padding/1.0.0/download": crate,
    }


def test_cargo_builds_with_its_preset(world: World) -> None:
    handler = services.files(crate_registry(world, "static.crates.io", private=False))
    for name in ("index.crates.io", "static.crates.io"):
        world.http(name, handler, protocols=["h2", "http/1.1"])
    result = world.sh("cargo run", "--preset", "cargo")
    assert (result.code, result.out) == (0, "padded\n")


def test_cargo_builds_from_a_private_registry(world: World) -> None:
    handler = services.guarded(services.files(crate_registry(world, "crates.test", private=True)), SECRET)
    world.http("crates.test", handler, protocols=["h2", "http/1.1"])
    settings = '[registries.team]\nindex = "sparse+https://crates.test/"\ncredential-provider = "cargo:token"\n'
    world.write("~/.cargo/config.toml", settings)
    script = "CARGO_REGISTRIES_TEAM_TOKEN=$TOKEN cargo run"
    assert masked(world, script, "crates.test", "--preset", "cargo", "--allow", "crates.test").out == "padded\n"


def maven_repository(world: World, repositories: str = "") -> dict[str, bytes | str]:
    """A project whose parent must be downloaded: the one download that needs none of Maven's own plugins."""
    parent = "<groupId>test</groupId><artifactId>parent</artifactId><version>1</version>"
    pom = "<project><modelVersion>4.0.0</modelVersion>{}<packaging>pom</packaging></project>"
    world.write("pom.xml", pom.format(f"<parent>{parent}</parent><artifactId>app</artifactId>{repositories}"))
    trust_in_java(world)
    path, text = "/maven2/test/parent/1/parent-1.pom", pom.format(parent)
    return {path: text, f"{path}.sha1": hashlib.sha1(text.encode()).hexdigest()}


def test_maven_downloads_with_its_preset(world: World) -> None:
    world.http("repo.maven.apache.org", services.files(maven_repository(world)))
    result = world.sh("mvn --batch-mode --strict-checksums validate", "--preset", "maven")
    assert result.code == 0
    assert "Downloaded from central" in result.out


def test_maven_downloads_from_a_private_repository(world: World) -> None:
    repository = (
        "<repositories><repository><id>team</id><url>https://maven.test/maven2</url></repository></repositories>"
    )
    world.http("maven.test", services.guarded(services.files(maven_repository(world, repository)), SECRET))
    login = "<id>team</id><username>tester</username><password>${env.TOKEN}</password>"
    world.write("settings.xml", f"<settings><servers><server>{login}</server></servers></settings>")
    script = "mvn --batch-mode --settings settings.xml validate"
    assert (
        "Downloaded from team" in masked(world, script, "maven.test", "--preset", "maven", "--allow", "maven.test").out
    )


def log_in_to_gh(world: World) -> None:
    world.write("~/.config/gh/hosts.yml", f"github.com:\n  user: tester\n  oauth_token: {SECRET}\n", 0o600)


def test_gh_uses_its_hidden_login(world: World) -> None:
    log_in_to_gh(world)
    handler = services.guarded(services.files({"/user": '{"login": "tester"}'}, "application/json"), SECRET)
    world.http("api.github.com", handler, protocols=["h2", "http/1.1"])
    script = "gh api user --jq .login && gh auth token && ! cat ~/.config/gh/hosts.yml"
    result = world.sh(script, "--preset", "github", "--secret", "GH_TOKEN")
    login, token = result.out.split()
    assert (result.code, login, len(token)) == (0, "tester", len(SECRET))
    assert token != SECRET


@pytest.mark.parametrize("remote", ["https://github.com/team/app.git", "git@github.com:team/app.git"])
def test_git_pushes_with_the_github_preset(world: World, remote: str) -> None:
    log_in_to_gh(world)
    git_host(world, "github.com")
    script = f"git clone -q {remote} && cd app && git commit -q --allow-empty -m Second && git push -q"
    assert world.sh(script, "--preset", "github", "--secret", "GH_TOKEN", "--repo", "team/app").code == 0
    assert world.outside("git -C ~/remote.git log -1 --format=%s").out == "Second\n"
