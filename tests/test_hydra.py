"""What Hydra's users expect, and that text stays text."""

from pathlib import Path

import numpy as np
import pytest
import yaml
from omegaconf import OmegaConf
from pandas.testing import assert_frame_equal

import harness
from harness.study.interpolation import limit_interpolations, wrap_interpolations

QUICK = ["--no-track", "--no-report"]
SMALL = ["data.count=2", "data.width=32", "data.height=24"]


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text, "utf-8")


def config(cli, *arguments):
    return yaml.safe_load(cli("run", "--cfg", "job", *arguments))


def test_cfg_job_prints_a_study_that_runs_and_writes_nothing(cli):
    printed = cli(
        "run", "--cfg", "job", "experiment=wesolkowski_edges", "space=lab", *SMALL
    )
    assert (
        yaml.safe_load(printed)["fom"] == {"alpha": 0.9}
        and not Path("results").exists()
    )
    write(
        "printed.yaml",
        cli("run", "--cfg", "job", "algorithm=canny", "sigma=1,2", *SMALL),
    )
    assert "2 cells × 1 seed × 2 photos" in cli(
        "run", "--experiment", "printed.yaml", *QUICK
    )


def test_a_config_dir_adds_data_sets_and_experiments(cli, folders):
    write("mine/data/dim.yaml", "defaults: [staged, _self_]\ncount: 3\nshadows: 0.1\n")
    write(
        "mine/data/lab.yaml", "name: folder\nimages: photos\ntruths: truth\nlimit: 2\n"
    )
    write(
        "mine/experiment/trial.yaml",
        "# @package _global_\ndefaults:\n  - override /data: dim\nspace: [lab, luv]\n",
    )
    composed = config(cli, "--config-dir", "mine", "experiment=trial")
    assert composed["data"] == {"name": "staged", "count": 3, "seed": 0, "shadows": 0.1}
    Path("mine").rename("conf")
    assert "2 photos of photos" in cli("run", "data=lab", "space=lab", *QUICK)
    assert "photos" not in str(harness.load_results("results/sweep").manifest["config"])


def test_an_experiment_extends_others_through_its_defaults(cli):
    write(
        "base.yaml",
        "space: [rgb, lab]\nfom: {alpha: 0.5}\ndata: {name: mosaics, count: 3}\n",
    )
    write("mine.yaml", "defaults: [base, _self_]\nspace: gray\ndata: {seed: 4}\n")
    composed = config(cli, "--experiment", "mine.yaml")
    assert composed["grid"] == [{"space": "gray"}] and composed["fom"] == {"alpha": 0.5}
    assert composed["data"] == {"name": "mosaics", "count": 3, "seed": 4}
    assert composed["name"] == "mine"
    write("mine.yaml", "defaults: [_self_, base]\nspace: gray\n")
    assert config(cli, "--experiment", "mine.yaml")["grid"] == [
        {"space": ["rgb", "lab"]}
    ]
    write("mine.yaml", "defaults:\n  - robustness\n  - override /data: skimage\n")
    assert config(cli, "--experiment", "mine.yaml")["data"] == {"name": "skimage"}
    write("mine.yaml", "defaults: [mine]\n")
    assert "extends itself" in cli("run", "--experiment", "mine.yaml", status=2)


def test_an_experiments_void_label_applies_to_the_users_folders(cli, folders):
    write("mine.yaml", "space: lab\ndata: {ignore: 255, count: 3}\n")
    composed = config(cli, "--experiment", "mine.yaml", *folders)
    assert composed["data"] == {"name": "folder", "ignore": 255}


def test_several_data_sets_get_a_folder_each(cli):
    cli("run", "data=staged,mosaics", "space=lab", *SMALL, *QUICK)
    for name in ("staged", "mosaics"):
        assert (
            harness.load_results(f"results/sweep/{name}").manifest["data"]["name"]
            == name
        )


@pytest.mark.parametrize(
    ("argument", "flag"),
    [
        ("hydra.run.dir=outputs", "--out"),
        ("hydra.sweep.dir=${now:%H}", "--out"),
        ("hydra/launcher=joblib", "--jobs"),
        ("+hydra.launcher.n_jobs=4", "--jobs"),
    ],
)
def test_hydras_own_settings_name_our_flag(argument, flag, cli):
    assert flag in cli("run", argument, status=2)


def test_hydras_own_settings_in_a_file_name_our_flag(cli):
    for text, flag in (
        ("defaults:\n  - override /hydra/launcher: joblib\n", "--jobs"),
        ("hydra: {run: {dir: outputs}}\n", "--out"),
    ):
        write("mine.yaml", text)
        assert flag in cli("run", "--experiment", "mine.yaml", status=2)


@pytest.mark.parametrize("seed", range(6))
def test_names_and_words_stay_text_and_every_manifest_reruns(seed, cli):
    pieces = ["${x}", "${", "}", "\\", "\\${a}", "???", "$", " ", "😀", "'", ":", "^2"]
    words = "Gain " + "".join(np.random.default_rng(seed).choice(pieces, 8)) + "."
    claim = {"says": words, "score": "pratt", "of": {"space": "lab"}}
    study = {"description": words, "space": ["rgb", "lab"], "claims": {"A": claim}}
    write("mine.yaml", "name: 1.10\n" + yaml.safe_dump(study))
    cli("run", "--experiment", "mine.yaml", *SMALL, *QUICK)
    cli("run", "--experiment", "results/1.10/manifest.json", "--out", "again", *QUICK)
    first, again = harness.load_results("results/1.10"), harness.load_results("again")
    assert first.manifest["config"] == again.manifest["config"]
    assert (
        again.manifest["config"]["description"]
        == again.extras["claims"]["claim"][0]
        == words
    )
    typed = config(cli, "name=007", f"description={words}")
    assert (typed["name"], typed["description"]) == ("007", words)


def test_other_values_are_interpolated(cli, monkeypatch):
    monkeypatch.setenv("SCENES", "3")
    write("mine.yaml", "space: lab\ndata:\n  count: ${oc.decode:${oc.env:SCENES}}\n")
    assert config(cli, "--experiment", "mine.yaml")["data"]["count"] == 3


def test_a_scorings_manifest_reruns(cli, folders):
    flags = ["--predictions", "truth", "--truth", "truth", *QUICK]
    cli("score", *flags, "scores=[regions,bsds]", "--tolerance", "0.02")
    cli(
        "score", *flags, "--experiment", "results/score/manifest.json", "--out", "again"
    )
    first, again = harness.load_results("results/score"), harness.load_results("again")
    assert_frame_equal(first.summary, again.summary)
    assert "tolerance:0.02" in again.manifest["signatures"]["bsds"]
    assert again.rankings["regions"]["by"] == "ari" and again.summary["ari"].item() == 1
    assert "harness score" in cli(
        "run", "--experiment", "again/manifest.json", status=2
    )


def test_a_manifest_of_format_1_reruns_to_its_stored_scores(cli):
    stored = Path(__file__).parent / "stored/format_1"
    cli("run", "--experiment", str(stored / "manifest.json"), "--out", "again", *QUICK)
    old, new = (
        harness.load_results(folder).summary.set_index("cell").sort_index()
        for folder in (stored, "again")
    )
    assert list(new.index) == list(old.index)
    for score in ("ari", "fom", "ods"):
        np.testing.assert_allclose(new[score], old[score], atol=1e-6)


def test_interpolations_resolve_as_in_plain_omegaconf():
    config = {
        "size": {"width": 4, "height": "${.width}", "text": "${.width}x${size.height}"},
        "copy": "${size}",
        "items": [1, "${.0}", {"parent": "${..0}"}, "${copy.text}'s \\${escaped}"],
        "selected": "${oc.select:absent,${size.width}}",
        "keys": "${oc.dict.keys:size}",
        "nested": "${size.${name}}",
        "name": "height",
    }
    expected = OmegaConf.to_container(OmegaConf.create(config), resolve=True)
    with limit_interpolations():
        wrapped = OmegaConf.create(wrap_interpolations(config))
        assert OmegaConf.to_container(wrapped, resolve=True) == expected
    assert not OmegaConf.has_resolver("harness.interpolation")


def test_overrides_are_interpolated_and_replace_interpolations(cli):
    write("mine.yaml", "space: lab\ndata:\n  count: ${.seed}\n  width: ${.count}\n")
    overrides = ["data.count=40", "data.height=${.width}"]
    data = config(cli, "--experiment", "mine.yaml", *overrides)["data"]
    assert (data["count"], data["width"], data["height"]) == (40, 40, 40)


def test_package_directive_and_missing_options_in_a_config_directory(cli):
    write("conf/data/tuned.yaml", "defaults: [staged, /extra/three_folds]\n")
    write("conf/extra/three_folds.yaml", "# @package _global_\ntune: {folds: 3}\n")
    assert config(cli, "data=tuned")["tune"]["folds"] == 3
    write("conf/data/tuned.yaml", "defaults: [staged, {/extra: misspelt}]\n")
    assert "three_folds" in cli("run", "data=tuned", status=2)
