import os
import shutil
import subprocess
import sys

import pytest
from packaging.requirements import Requirement

from scripts import install_dependencies
from scripts.install_llama import MAKERS, X86_EXTENSIONS, wheel_index


@pytest.mark.parametrize(
    ("machine", "environment", "index"),
    [
        (("Linux", "x86_64", {"sse2", *X86_EXTENSIONS}), {}, f"{MAKERS}/cpu"),
        (("Darwin", "arm64", set()), {}, f"{MAKERS}/metal"),
        (("Linux", "x86_64", {"avx", "f16c"}), {}, ""),  # the wheel would die of an illegal instruction
        (("Linux", "aarch64", set()), {}, ""),
        (("Linux", "x86_64", X86_EXTENSIONS), {"CMAKE_ARGS": "-DGGML_CUDA=on"}, ""),
        (("Linux", "x86_64", X86_EXTENSIONS), {"LLAMA_WHEELS": ""}, ""),
        (("Linux", "aarch64", set()), {"LLAMA_WHEELS": "file:///wheels"}, "file:///wheels"),
    ],
)
def test_a_prebuilt_llama_is_taken_only_where_it_suits(machine, environment, index, monkeypatch):
    monkeypatch.setattr("os.environ", environment)
    assert wheel_index(*machine) == index


@pytest.mark.parametrize("machine", ["arm64", "x86_64"])
def test_a_mac_may_take_the_last_onnxruntime_that_has_wheels_for_macos_13_and_intel(machine):
    lines = (install_dependencies.ROOT / "constraints.txt").read_text("utf-8").splitlines()
    pins = [Requirement(line) for line in lines if line.startswith("onnxruntime")]
    pins += [
        Requirement(line) for line in install_dependencies.dependencies() if line.startswith("onnxruntime")
    ]
    mac = {"sys_platform": "darwin", "platform_system": "Darwin", "platform_machine": machine}
    applying = [pin for pin in pins if not pin.marker or pin.marker.evaluate(mac)]
    assert len(applying) == 2
    assert all(pin.specifier.contains("1.23.2") for pin in applying)


@pytest.mark.skipif(not shutil.which("make"), reason="make is not installed")
def test_make_stops_before_llama_where_another_package_cannot_be_had(tmp_path):
    (tmp_path / "scripts").mkdir()
    scripts = ("scripts/install_dependencies.py", "scripts/install_llama.py")
    for name in ("Makefile", "pyproject.toml", "constraints.txt", *scripts):
        shutil.copy(install_dependencies.ROOT / name, tmp_path / name)
    no_packages = {"PATH": os.environ["PATH"], "PIP_CONFIG_FILE": os.devnull, "PIP_NO_INDEX": "1"}
    command = ["make", "install", f"PYTHON={sys.executable}", "LLAMA_WHEELS="]
    result = subprocess.run(command, cwd=tmp_path, env=no_packages, capture_output=True, text=True)
    assert result.returncode != 0
    assert "ERROR" in result.stderr  # pip gives its reason
    assert "llama.cpp has not been built" in result.stderr
    assert "install_llama" not in result.stdout
    assert not (tmp_path / ".venv" / "installed").exists()


def test_an_old_python_is_told_so(monkeypatch, capsys):
    monkeypatch.setattr(install_dependencies, "OLDEST_PYTHON", (sys.version_info.major + 1, 0))
    assert install_dependencies.main() == 1
    assert "make install PYTHON=" in capsys.readouterr().err
