"""What a person types is refused quickly when it nests, repeats or grows without end."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import yaml

import harness
from harness.study.yaml_files import read_yaml

# One process takes all the cases, since starting it costs more than they do.
CAPPED = """
import json, resource, signal, sys
from typer.testing import CliRunner
from harness.cli import app

resource.setrlimit(resource.RLIMIT_DATA, (2 * 10**9, 2 * 10**9))
for name, arguments in json.load(sys.stdin).items():
    print(name, file=sys.stderr, flush=True)
    signal.alarm(30)
    result = CliRunner().invoke(app, ["run", "--dry-run", *arguments])
    print(json.dumps([name, result.exit_code, result.output]), flush=True)
"""


def multiplying(first, repeat):
    lines = [f"a{n}: &a{n} {repeat.replace('#', f'a{n - 1}')}" for n in range(1, 10)]
    return "\n".join([f"a0: &a0 {first}", *lines])


def nine(text, between=","):
    return between.join([text] * 9)


VALUES, LEVELS = "limit of 20,000 keys and values", "limit of 20 levels"
NUMBER = f"limit of {2**63 - 1}"
YAML = {
    "aliases": (multiplying("[1]", f"[{nine('*#')}]"), VALUES),
    "merges": (multiplying("{x: 1}", f"{{<<: [{nine('*#')}]}}"), VALUES),
    "long_aliases": (f"a: &a {'x' * 10_000}\nb: [{'*a,' * 999}]", "characters"),
    "own_alias": ("a: &a [*a]", LEVELS),
    "deep": ("a: " + "[" * 900 + "]" * 900, LEVELS),
    "huge": ("#" * 1_000_001, "limit of 1 MB"),
    "number": (f"seed: {2**64}", NUMBER),
    "digits": ("seed: " + "9" * 5000, NUMBER),
    "texts": (multiplying("x", f"'{nine('${.#}', '')}'"), "limit of 1,000 ${"),
    "lists": (multiplying("[1]", f"[{nine(repr('${..#}'))}]"), "limit of"),
    "loop": ("a: ['${..b}']\nb: ['${..a}']", "limit of"),
    "own_text": ("a: ${.a}", "Recursive interpolation"),
    "deep_text": ("a: " + "${" * 900 + "b" + "}" * 900, LEVELS),
    "created": ("a: ${oc.create:'&a [*a]'}", "oc.create"),
}
JSON = {
    "deep": ("[" * 100_000 + "]" * 100_000, LEVELS),
    "number": (f'{{"seed": {2**64}}}', NUMBER),
    "digits": ("9" * 5000, NUMBER),
    "wide": (str([0] * 200_001), "limit of 200,000"),
    "malformed": ("3", "not a manifest"),
}
TYPED = {
    f"seed={2**64}": NUMBER,
    f"data.seed=-{2**64}": NUMBER,
    f"k=2,{'9' * 5000}": NUMBER,
    "seed=range(9999999)": "limits.trials",
    "sigma=range(0,1,1e-7)": "limits.trials",
    "sigma=range(0,1e400)": "no end within the limit",
    "sigma=range(0,nan)": "no end within the limit",
    "k=" + "[" * 900 + "]" * 900: LEVELS,
    "k=" + "sort(" * 900 + "1" + ")" * 900: LEVELS,
    "data" + ".a" * 900 + "=1": LEVELS,
    "k=" + "1," * 20_000: "limit of 20,000 characters",
}


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text, "utf-8")


def cases():
    """Each is a name, the arguments, and words of the refusal."""
    for name, (text, words) in YAML.items():
        write(f"{name}.yaml", text)
        write(f"{name}_child.yaml", f"defaults: [{name}]")
        write(f"conf/data/{name}.yaml", text)
        write(
            f"mine/data/{name}.yaml",
            "defaults: [/other/base@_here_]".replace("base", name),
        )
        write(f"mine/other/{name}.yaml", text)
        yield name, ["--experiment", f"{name}.yaml"], words
        yield f"{name} in ./conf", [f"data={name}", "space=lab"], words
        if name in ("aliases", "deep", "number"):
            yield f"{name} as a base", ["--experiment", f"{name}_child.yaml"], words
            yield f"{name} under data", ["--config-dir", "mine", f"data={name}"], words
    for name, (text, words) in JSON.items():
        write(f"{name}.json", f'{{"format": 2, "config": {text}}}')
        yield f"{name} manifest", ["--experiment", f"{name}.json"], words
    for argument, words in TYPED.items():
        yield argument[:30], [argument], words
    # Merging an override dereferences the interpolation that it replaces.
    chain = multiplying("x", f"'{nine('${.#}', '')}'").replace("\n", "\n  ")
    write("merged.yaml", f"data:\n  {chain}")
    write("merging.yaml", "defaults: [merged]\ndata: {a9: {x: 1}}")
    yield "merged interpolations", ["--experiment", "merging.yaml"], "limit of 1,000 ${"
    typed_chain = [f"data.a{n}={nine(f'${{.a{n - 1}}}', '')}" for n in range(1, 10)]
    yield "typed interpolations", ["data.a0=x", *typed_chain], "limit of 1,000 ${"
    for folder in (".", "conf/data"):
        write(f"{folder}/d0.yaml", "seed: 1")
        for n in range(1, 10):
            write(f"{folder}/d{n}.yaml", f"defaults: [{nine(f'd{n - 1}')}]")
    yield "defaults", ["--experiment", "d9.yaml"], "limit of 100 files"
    yield "defaults in ./conf", ["data=d9"], "limit of 100 files"
    write("conf/data/itself.yaml", "defaults: [itself]")
    yield "own defaults", ["data=itself"], LEVELS


@pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")
@pytest.mark.slow
def test_every_route_refuses_under_a_cap_on_memory_and_time():
    tried = list(cases())
    done = subprocess.run(
        [sys.executable, "-c", CAPPED],
        input=json.dumps({name: arguments for name, arguments, _ in tried}),
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 0, done.stderr[-500:]
    answers = map(json.loads, done.stdout.splitlines())
    wrong = {
        name: (status, output[:300])
        for (_, _, words), (name, status, output) in zip(tried, answers, strict=True)
        if status != 2 or words not in " ".join(output.split()) or len(output) > 1000
    }
    assert not wrong


@pytest.mark.parametrize("seed", range(5))
def test_ordinary_aliases_read_as_pyyaml_wrote_them(seed):
    rng = np.random.default_rng(seed)
    parts = [[1, 2.5, "lab", None, 2**63 - 1]]
    for _ in range(6):
        parts.append({f"k{n}": parts[rng.integers(len(parts))] for n in range(3)})
    write("mine.yaml", yaml.safe_dump(parts))
    assert read_yaml(Path("mine.yaml")) == parts


def test_numbers_are_decimal_and_dates_are_text():
    write("mine.yaml", "k: 010\nsplit: 2024-13-45\n")
    assert read_yaml(Path("mine.yaml")) == {"k": 10, "split": "2024-13-45"}
    for text in ("k: 2:10", "k: !!int many"):
        write("mine.yaml", text)
        with pytest.raises(harness.UsageError, match="line 1"):
            read_yaml(Path("mine.yaml"))


def test_a_huge_number_from_python_is_refused(scenes):
    with pytest.raises(harness.UsageError, match=NUMBER):
        harness.sweep(scenes[0][0], algorithm="kmeans", k=2**64)


def test_a_comma_in_the_name_of_a_score_is_a_clear_error(cli, folders):
    plugin = (
        "import harness\n@harness.scorer{}\ndef mine(trial):\n    return {{'a,b': 1}}\n"
    )
    arguments = ["space=lab", "scores=[mine]", *folders, "--no-track", "--no-report"]
    write("declared.py", plugin.format("(columns=['a,b'])"))
    assert "no comma" in cli("run", "--plugin", "declared.py", *arguments, status=2)
    write("returned.py", plugin.format(""))
    assert "no comma" in cli("run", "--plugin", "returned.py", *arguments, status=1)
