"""Real clients and servers of protocols other than plain HTTP."""

import socket
from pathlib import Path

import pytest
from clients import either_way, masked
from harness import SECRET, World, eventually, machine

pytestmark = pytest.mark.slow


def serve(world: World, address: str, port: int, *argv: str | Path) -> None:
    with world.network.far_side():
        server = world.spawn(*argv)

    def is_up() -> bool:
        assert server.poll() is None, server.communicate()
        with socket.socket() as probe:
            return probe.connect_ex((address, port)) == 0

    eventually(is_up)


@pytest.fixture
def sshd(world: World) -> None:
    address = world.host("shell.test")
    made = world.outside("""set -e; mkdir -m 700 ~/.ssh; cd ~/.ssh
        for key in id_ed25519 ~/host_key; do ssh-keygen -q -t ed25519 -N '' -f $key; done
        cp id_ed25519.pub authorized_keys; echo "shell.test $(cat ~/host_key.pub)" > known_hosts""")
    assert made.code == 0
    world.write("/etc/ssh/ssh_config.d/company.conf", "ServerAliveInterval 60\n")  # ssh checks who owns these
    settings = world.write("~/sshd_config", f"ListenAddress {address}\nHostKey {world.home}/host_key\nPidFile none\n")
    serve(world, address, 22, machine.TOOLS / "sshd/usr/sbin/sshd", "-D", "-e", "-f", settings)


@pytest.mark.usefixtures("sshd")
def test_ssh_logs_in_through_an_agent(world: World) -> None:
    agent = str(world.path("~/agent.socket"))
    world.env["SSH_AUTH_SOCK"] = agent
    assert world.outside(f"ssh-agent -a {agent} >/dev/null && ssh-add").code == 0
    script = "echo shout | ssh -o BatchMode=yes shell.test tr a-z A-Z && ! cat ~/.ssh/id_ed25519"
    result = world.sh(script, "--allow", "shell.test:22", "--allow-socket", agent)
    assert (result.code, result.out) == (0, "SHOUT\n")


@pytest.mark.usefixtures("sshd")
def test_ssh_shares_a_connection_to_an_included_host(world: World) -> None:
    world.write("~/.ssh/config", "Include hosts/*\nControlMaster auto\nControlPath ~/.ssh/%r@%h\nControlPersist 60\n")
    world.write("~/.ssh/hosts/work", "Host work\n  HostName shell.test\n  BatchMode yes\n")
    script = "ssh work echo in && ssh -O check work && ssh -o ProxyCommand=false work echo again"
    result = world.sh(script, "--allow", "shell.test:22", "--show", world.path("~/.ssh/id_ed25519"))
    assert (result.code, result.out) == (0, "in\nagain\n")


@pytest.mark.usefixtures("sshd")
def test_ssh_logs_in_with_a_key_that_is_shown(world: World) -> None:
    script, key = "ssh -o BatchMode=yes shell.test echo in", world.path("~/.ssh/id_ed25519")
    assert world.sh(script, "--allow", "shell.test:22", "--show", key).out == "in\n"
    blocked = world.sh(script, "--allow", "shell.test", "--show", key)
    assert blocked.code == 255
    assert "--allow shell.test:22" in blocked.err


@pytest.mark.parametrize("mode", ["disable", "verify-full"])
def test_psql_queries_postgresql(world: World, mode: str) -> None:
    address, programs = world.host("db.test"), max(Path("/usr/lib/postgresql").glob("*/bin"))
    assert world.call(programs / "initdb", "--no-sync", "--auth=trust", world.path("~/data")).code == 0
    pem = world.write("~/server.pem", world.ca.issue("db.test").read_bytes(), 0o600)
    world.write("~/data/pg_hba.conf", "host all all all trust\n")
    settings = [f"--listen_addresses={address}", "--unix_socket_directories=", "--ssl=on"]
    settings += [f"--ssl_cert_file={pem}", f"--ssl_key_file={pem}"]
    serve(world, address, 5432, programs / "postgres", "-D", world.path("~/data"), *settings)
    eventually(lambda: world.outside("pg_isready -h db.test").code == 0)

    connection = f"host=db.test dbname=postgres sslmode={mode} sslrootcert={world.ca.file}"
    script = f"psql -At '{connection}' -c 'select generate_series(1, 100000)' | tail -n 1"
    result = world.sh(script, "--allow", "db.test:5432")
    assert (result.code, result.out) == (0, "100000\n")


GRPC_SERVER = """
    import concurrent.futures, sys, grpc
    address, pem, key = sys.argv[1], open(sys.argv[2], "rb").read(), sys.argv[3]

    def shout(words, context):
        if dict(context.invocation_metadata())["authorization"] != f"Bearer {key}":
            context.abort(grpc.StatusCode.UNAUTHENTICATED, "who are you?")
        yield from (word.upper() for word in words)
        context.abort(grpc.StatusCode.OUT_OF_RANGE, f"no more for {key}")

    server = grpc.server(concurrent.futures.ThreadPoolExecutor())
    methods = {"Shout": grpc.stream_stream_rpc_method_handler(shout)}
    server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler("Test", methods)])
    server.add_secure_port(f"{address}:443", grpc.ssl_server_credentials([(pem, pem)]))
    server.start()
    server.wait_for_termination()
"""
GRPC_CLIENT = """
    import os, queue, grpc
    words, key = queue.Queue(), os.environ["TOKEN"]
    shout = grpc.secure_channel("rpc.test:443", grpc.ssl_channel_credentials()).stream_stream("/Test/Shout")
    replies = shout(iter(words.get, None), metadata=[("authorization", f"Bearer {key}")])
    for word in (b"one", b"two"):  # the second is sent only once the first is answered
        words.put(word)
        print(next(replies).decode())
    words.put(None)
    print(replies.code().name, replies.details() == f"no more for {key}")
"""


@either_way
def test_grpc_streams_both_ways(world: World, start: str) -> None:
    address, server = world.host("rpc.test"), world.write("~/server.py", GRPC_SERVER)
    serve(world, address, 443, "/usr/bin/python3", server, address, world.ca.issue("rpc.test"), SECRET)
    world.write("client.py", GRPC_CLIENT)
    result = masked(world, f"{start}/usr/bin/python3 client.py", "rpc.test", "--allow", "rpc.test")
    assert result.out == "ONE\nTWO\nOUT_OF_RANGE True\n"
