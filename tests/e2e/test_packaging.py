import json
import os
import re
import signal
import subprocess

import pytest

from agents import BIN, ROOT
from servers import fetch

OUTPUTS = {"stats": r"p99 9[89]\d.*\nwatts = 100 \+ 0.5 load\n",
           "node": r"(node-\d: backlog is firing\n){3}mean 17 over 3 of 3\n"}


def shell(*words, **settings):
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, **settings)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def run_example(name, folder, *flags):
    shell("cmake", "-G", "Ninja", "-S", ROOT / "examples" / name, "-B", folder / name, *flags)
    shell("cmake", "--build", folder / name, "--parallel", os.cpu_count())
    assert re.fullmatch(OUTPUTS[name], shell(folder / name / f"{name}_example"))
    return shell("ldd", folder / name / f"{name}_example")


@pytest.mark.parametrize("name", OUTPUTS)
def test_an_example_builds_against_the_installed_library(tmp_path, name):
    shell("cmake", "--install", BIN.parent, "--prefix", tmp_path / "prefix")
    libraries = run_example(name, tmp_path, f"-DCMAKE_PREFIX_PATH={tmp_path}/prefix")
    assert not re.search("ssl|nats|simdjson|absl" + ("|sodium" if name == "stats" else ""), libraries)


def test_the_statistics_can_be_fetched_without_the_agents_dependencies(tmp_path):
    absent = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("absl", "OpenSSL", "simdjson", "CLI11")]
    run_example("stats", tmp_path, "-DHEARSAY_GIT=unused", f"-DFETCHCONTENT_SOURCE_DIR_HEARSAY={ROOT}", *absent)


def test_the_debian_package_runs_the_demo_and_has_its_manual_unit_and_completion(tmp_path):
    shell("cpack", "-B", tmp_path, cwd=BIN.parent)
    (package,) = tmp_path.glob("hearsay_*.deb")
    assert "libsodium" in shell("dpkg-deb", "--field", package, "Depends")
    root = tmp_path / "root"
    shell("dpkg-deb", "--extract", package, root)
    program = root / "usr/bin/hearsay"
    shell(program, "check-config", root / "etc/hearsay/hearsay.toml")

    manual = subprocess.run(["man", "--warnings", "-l", *(root / "usr/share/man/man1").iterdir()],
                            capture_output=True, text=True)
    assert manual.stderr == "" and "--alertmanager URL" in manual.stdout
    completion = (f"source {root}/usr/share/bash-completion/completions/hearsay; COMP_WORDS=(hearsay \"$@\"); "
                  "COMP_CWORD=$#; _hearsay; echo \"${COMPREPLY[@]}\"")
    for words, offered in [(["ke"], "keygen keys"), (["watch", "a"], "add apply"),
                           (["watch", "apply", "f", "--d"], "--dry-run")]:
        assert shell("bash", "-c", completion, "bash", *words).strip() == offered
    unit = tmp_path / "hearsay.service"
    unit.write_text((root / "lib/systemd/system/hearsay.service").read_text().replace("/usr/bin/hearsay", str(program)))
    assert shell("systemd-analyze", "verify", "--man=no", unit) == ""
    shell("systemd-analyze", "security", "--offline=true", "--threshold=20", unit)

    with subprocess.Popen([program, "demo", "--stay"], stdout=subprocess.PIPE, text=True, cwd=tmp_path) as demo:
        try:
            story = ""
            while "until Ctrl-C" not in story:
                assert (line := demo.stdout.readline())
                story += line
            page = re.search(r"http://\S+/", story).group()
            assert "recovered" in story and "<title>hearsay" in fetch(page)[2]
            assert len(json.loads(fetch(page + "v1/members")[2])["members"]) == 8
        finally:
            demo.send_signal(signal.SIGINT)
        assert demo.wait(10) == 0
