"""The options of the command itself: its version and shell completion."""

import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from conftest import ROOT
from typer.testing import CliRunner

from harness.cli import app


def test_version_option_prints_the_project_version(cli):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    assert cli("--version") == f"colour-harness {project['version']}\n"


def request_completion(**environment):
    result = CliRunner().invoke(app, env=environment, prog_name="harness")
    assert result.exit_code == 0, result.output
    return result.output


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("exp", ["export"]),
        ("run --ima", ["--images"]),
        ("run space = lu", ["luv", "luv_ntsc"]),
        ("run space = luv,lu", ["luv,luv_ntsc"]),
        ("run space = lab algorithm = sob", ["sobel"]),
        ("apply experiment = best_e", ["best_edges"]),
        ("check data = m", ["mine", "mosaics"]),
        ("run sigma = 1", []),
        ("run --images pho", []),
    ],
)
def test_bash_completes_commands_flags_and_overrides(words, expected):
    Path("conf/data").mkdir(parents=True)
    Path("conf/data/mine.yaml").touch()
    output = request_completion(
        _HARNESS_COMPLETE="complete_bash",
        COMP_WORDS=f"harness {words}",
        COMP_CWORD=str(len(words.split())),
    )
    assert output.split() == expected


def test_bash_lists_all_values_directly_after_the_equals_sign():
    output = request_completion(
        _HARNESS_COMPLETE="complete_bash",
        COMP_WORDS="harness run distance =",
        COMP_CWORD="3",
    )
    assert {"angle", "euclidean"} <= set(output.split())


def test_zsh_completes_a_whole_override():
    output = request_completion(
        _HARNESS_COMPLETE="complete_zsh",
        _TYPER_COMPLETE_ARGS="harness run space=rgb,okl",
    )
    assert '"space=rgb,oklab"' in output


def test_completion_script_loads_in_bash():
    script = """
        eval "$(harness --show-completion)"
        COMP_WORDS=(harness sc) COMP_CWORD=1
        _harness_completion harness
        echo "${COMPREPLY[@]}"
    """
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    output = subprocess.check_output(
        ["bash", "-ec", script], env=os.environ | {"PATH": path}, text=True
    )
    assert output == "score\n"
