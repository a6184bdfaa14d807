"""The files in configs/deploy."""

import json
import re
import shlex
import subprocess
from pathlib import Path

import pytest
import yaml
from gateways import Replica, stop
from harness import SECRET, World, eventually, machine

DEPLOY = Path(__file__).parents[2] / "configs/deploy"
UNIT = (DEPLOY / "postern-gateway.service").read_text()


def command_lines() -> dict[str, list[str]]:
    deployment = yaml.safe_load((DEPLOY / "kubernetes/deployment.yaml").read_text())
    return {
        "kubernetes": deployment["spec"]["template"]["spec"]["containers"][0]["args"],
        "container": json.loads(re.findall(r"^CMD (.*)", (DEPLOY / "Containerfile").read_text(), re.M)[0]),
        "systemd": shlex.split(re.findall(r"^ExecStart=(.*)", UNIT.replace("\\\n", ""), re.M)[0])[1:],
    }


@pytest.mark.parametrize("platform", command_lines())
def test_the_command_line_starts_a_gateway(world: World, platform: str) -> None:
    policy = (DEPLOY / "kubernetes/gateway.yaml").read_text()
    for name in ("gateway.yaml", "config/gateway.yaml"):
        world.write(f"/etc/postern/{name}", policy)
    world.write("/etc/postern/secrets/GH_TOKEN", SECRET)
    world.postern("keygen", "keys")
    (key,) = world.path("keys").glob("*.gateway.json")
    world.write(f"/etc/postern/keys/{key.name}", key.read_text())
    words = [word.replace("/var/log/postern", str(world.work)) for word in command_lines()[platform]]
    words = [word.replace("delay=10s", "delay=0") for word in words]
    gateway = Replica(world.spawn(world.program, *words, cwd="/", env={"HOME": None}), 3090)
    eventually(gateway.is_ready)
    assert "https://0.0.0.0:3128" in stop(world, gateway)


@pytest.mark.slow
@pytest.mark.root
def test_systemd_accepts_the_unit_and_finds_it_hardened(world: World) -> None:
    unit = world.write("postern-gateway.service", UNIT.replace("/usr/bin/postern", str(world.program)))
    verified = world.call("systemd-analyze", "verify", unit)
    assert (verified.code, verified.out + verified.err) == (0, "")
    assert world.call("systemd-analyze", "security", "--offline=true", "--threshold=15", unit).code == 0


def start_api_server(world: World) -> list[str]:
    """Gives the start of a kubectl command line."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    world.spawn(machine.TOOLS / "etcd/bin/etcd", "--data-dir=etcd", "--unsafe-no-fsync", **quiet)
    world.outside("openssl genrsa -out accounts.key 2048; echo 'test-token,admin,1,system:masters' > tokens.csv")
    world.spawn(
        machine.TOOLS / "kubernetes/bin/kube-apiserver",
        *("--etcd-servers=http://127.0.0.1:2379", "--bind-address=127.0.0.1", "--advertise-address=127.0.0.1"),
        *("--endpoint-reconciler-type=none", "--cert-dir=certificates", "--token-auth-file=tokens.csv"),
        *("--service-account-key-file=accounts.key", "--service-account-signing-key-file=accounts.key"),
        *("--service-account-issuer=test", "--service-cluster-ip-range=10.96.0.0/24"),
        **quiet,
    )
    kubectl = [f"{machine.TOOLS}/kubectl/bin/kubectl", "--server=https://127.0.0.1:6443", "--token=test-token"]
    kubectl += ["--certificate-authority=certificates/apiserver.crt", "--tls-server-name=kubernetes"]
    eventually(lambda: world.call(*kubectl, "get", "--raw=/readyz").code == 0)
    return kubectl


@pytest.mark.slow
def test_a_kubernetes_api_server_accepts_the_manifests(world: World) -> None:
    for file in (DEPLOY / "kubernetes").iterdir():
        world.write(f"manifests/{file.name}", file.read_bytes())
    kubectl = start_api_server(world)
    apply = [*kubectl, "apply", "--validate=strict", "--warnings-as-errors"]
    assert world.call(*apply, "-k", "manifests").code == 0
    assert world.call(*apply, "-f", "manifests/example-worker.yaml").code == 0

    listed = world.call(*kubectl, "get", "deploy,svc,hpa,pdb,netpol", "--all-namespaces", "-o", "json").out
    objects = [item for item in json.loads(listed)["items"] if item["metadata"]["namespace"] != "default"]
    (pod,) = (item["spec"]["template"] for item in objects if item["kind"] == "Deployment")
    assert len(objects) == 6
    for item in objects:
        if item["kind"] != "HorizontalPodAutoscaler":
            assert json.dumps(pod["metadata"]["labels"]) in json.dumps(item["spec"]), item["kind"]

    unsafe = world.read("manifests/deployment.yaml").replace("Escalation: false", "Escalation: true")
    assert "PodSecurity" in world.call(*apply, "-f", "-", stdin=unsafe).err
