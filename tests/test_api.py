"""The public names: their docstrings, their examples, and their manners."""

import doctest
import inspect
import re
import subprocess
import sys

import pytest
from conftest import ROOT

import harness

PUBLIC = sorted(harness.__all__)
# Users are handed these, and do not make them.
RECEIVED = (harness.Results, harness.Trial, harness.ColourImage)


@pytest.mark.parametrize("name", PUBLIC)
def test_a_docstring_lists_every_parameter_and_its_example_runs(name):
    public = getattr(harness, name)
    text = inspect.getdoc(public)
    is_error = inspect.isclass(public) and issubclass(public, Exception)
    if public not in RECEIVED and not is_error:
        listed = " ".join(re.findall(r"^([\w*, ]+?)(?: : .*)?$", text, re.M))
        assert set(inspect.signature(public).parameters) <= set(
            re.findall(r"\w+", listed)
        )
    assert inspect.isclass(public) or "Returns\n-------" in text

    example = doctest.DocTestParser().get_doctest(
        text, {"__name__": "__main__"}, name, None, 0
    )
    runner = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE)
    assert example.examples and runner.run(example).failed == 0


def test_the_api_page_names_every_public_name():
    page = (ROOT / "docs/api.md").read_text("utf-8")
    assert [name for name in PUBLIC if f"`{name}`" not in page] == []


@pytest.mark.slow
def test_other_libraries_settings_and_the_environment_stay_as_they_were():
    code = """
import logging, os, warnings
import matplotlib, numba, numpy, pandas, pyvips
from numba.core import caching

def settings():
    return [
        dict(os.environ), pyvips.cache_get_max(), pyvips.cache_get_max_mem(),
        numba.config.CACHE_DIR, caching.IndexDataCacheFile, numpy.geterr(),
        {**matplotlib.rcParams.copy(), "backend": None}, logging.root.level,
    ]

before = settings()
import harness
for name in harness.__all__:
    getattr(harness, name)
harness.run("space=rgb,lab", "data.count=1", "data.width=32", quiet=True)
assert os.path.exists("results/mlflow/mlflow.db")
assert settings() == before, [pair for pair in zip(before, settings()) if pair[0] != pair[1]]
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
