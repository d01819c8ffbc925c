import os
import shutil
import subprocess
import sys
import time

import pytest
from conftest import ROOT


def python(code, **environment):
    done = subprocess.run(
        [sys.executable, "-c", code],
        env=os.environ | environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_the_command_imports_nothing_heavy_before_it_has_work():
    assert (
        python(
            "import sys, harness.cli; print({'numpy', 'pandas', 'hydra'} & set(sys.modules))"
        )
        == "set()"
    )


@pytest.mark.slow
def test_kernels_are_cached_and_recompiled_when_a_helper_in_another_file_changes(
    tmp_path,
):
    shutil.copytree(ROOT / "harness", "harness")
    code = "import harness, numpy; print(harness.convert([[[1.0, 0.0, 0.0]]], 'l1l2l3')[0, 0, 0])"
    cache = {"HARNESS_CACHE": str(tmp_path / "cache")}
    assert python(code, **cache) == "0.5"
    files = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.nbc")}
    assert python(code, **cache) == "0.5"
    assert files and files == {
        path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.nbc")
    }

    helper = tmp_path / "harness/jit/elementary.py"
    helper.write_text(
        helper.read_text("utf-8").replace(
            "numerator / denominator", "numerator / denominator / 2.0"
        ),
        "utf-8",
    )
    assert python(code, **cache) == "0.25"


@pytest.mark.slow
def test_kernels_compile_with_no_cache_folder_to_write_to(tmp_path):
    (tmp_path / "file").touch()
    code = "import harness; print(harness.convert([[1.0]], 'gray').item())"
    assert python(code, HARNESS_CACHE=str(tmp_path / "file")) == "1.0"


@pytest.mark.slow
def test_damaged_kernels_are_rebuilt_and_only_unused_ones_are_removed(tmp_path):
    def warnings():
        code = "import harness; assert harness.convert([[1.0]], 'gray').item() == 1"
        done = subprocess.run(
            [sys.executable, "-c", code],
            env=os.environ | {"HARNESS_CACHE": str(tmp_path)},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        return done.stderr.count("is being rebuilt")

    assert warnings() == 0
    for path in tmp_path.rglob("*.nbi"):
        path.write_bytes(path.read_bytes()[:30])
    assert warnings() == 1
    for path in tmp_path.rglob("*.nbc"):
        content = bytearray(path.read_bytes())
        content[len(content) // 2] ^= 1
        path.write_bytes(content)
    assert warnings() == 1

    kernels = tmp_path / "kernels"
    ours = set(os.listdir(kernels))
    unused, renewed, read, foreign = (digit * 16 for digit in "0123")
    for folder in (unused, renewed, read, foreign, "theirs"):
        (kernels / folder / "core").mkdir(parents=True)
        (kernels / folder / "core/loop.nbi").touch()
    (kernels / foreign / "notes.txt").touch()
    long_ago = time.time() - 31 * 24 * 3600
    for path in kernels.rglob("*"):
        os.utime(path, (long_ago, long_ago))
    os.utime(kernels / renewed)
    os.utime(kernels / read / "core/loop.nbi", (time.time(), long_ago))
    assert warnings() == 0
    assert set(os.listdir(kernels)) == ours | {renewed, read, foreign, "theirs"}


def test_a_terminal_with_no_unicode_does_not_end_the_command():
    assert "ciede2000" in python(
        "from harness.cli import app; app(['list'])", PYTHONIOENCODING="ascii"
    )


@pytest.mark.slow
def test_two_processes_that_cache_a_kernel_at_once_each_get_their_own_code_back(
    tmp_path,
):
    """The second reads the index before the first writes it, and then loses its own."""
    code = (
        "import harness, numpy\n"
        "pixel = numpy.full((1, 1), 255, '{}')\n"
        "print(harness.convert(pixel, 'gray').item() < 0.5)"
    )
    cache = {"HARNESS_CACHE": str(tmp_path)}
    assert python(code.format("u1"), **cache) == "False"
    indices = {path: path.read_bytes() for path in tmp_path.rglob("*.nbi")}
    for path in indices:
        path.unlink()
    assert python(code.format("u2"), **cache) == "True"
    for path, content in indices.items():
        path.write_bytes(content)
    assert python(code.format("u1"), **cache) == "False"


@pytest.mark.slow
def test_worker_threads_import_no_part_of_scipy(folders):
    """SciPy's subpackages import one another, which deadlocks if two threads start at once."""
    code = """
import sys, threading, harness

def record_import(event, arguments):
    if event == "import" and threading.current_thread() is not threading.main_thread():
        imported.append(arguments[0])

imported = []
sys.addaudithook(record_import)
harness.sweep("photos", "truth", algorithm=["sobel", "kmeans"], jobs=2, backend="threads")
print([name for name in imported if name.startswith("scipy")])
"""
    assert python(code) == "[]"
