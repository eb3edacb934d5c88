"""Downloads, revisions, and what is refused before any weights are fetched."""

import json
import shutil

import pytest
import transformers

from headscope import core
from headscope.core.errors import UnavailableError
from headscope.core.models import checkpoints, preflight
from headscope.core.models.judges.likelihood import Likelihood
from headscope.core.models.loading import sentence_lengths
from headscope.core.models.pace import pace
from headscope.core.models.spec import JudgeSpec, ModelSpec

from .. import tiny
from .hub import serving
from .plain import FP32

NAME = "lab/model"


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with serving(tmp_path / "cache", monkeypatch) as served:
        yield served


@pytest.fixture(scope="module")
def early(tmp_path_factory):
    return tiny.save_model(tmp_path_factory.mktemp("early"), "gpt_neox", seed=1)


@pytest.fixture(scope="module")
def late(tmp_path_factory):
    return tiny.save_model(tmp_path_factory.mktemp("late"), "gpt_neox", seed=2)


def spec_of(revision=None):
    return ModelSpec.of(checkpoints.find(NAME, False, revision), revision)


def test_each_revision_is_its_own_model_and_is_found_again_with_no_network(hub, early, late):
    commits = hub.publish(NAME, early, "step1000"), hub.publish(NAME, late)
    specs = spec_of("step1000"), spec_of()
    assert [(spec.commit, spec.revision) for spec in specs] == [(commits[0], "step1000"), (commits[1], None)]
    assert specs[0].key != specs[1].key
    hub.requests.clear()
    for spec, folder in zip(specs, (early, late), strict=True):
        assert checkpoints.is_here(NAME, spec.commit, spec.revision)
        assert spec.find(False).hash_weights() == checkpoints.find(str(folder)).hash_weights()
        assert JudgeSpec(spec, "likelihood").load(FP32).network.shape == (2, 4)
    assert spec_of("step1000") == specs[0]
    assert spec_of(commits[0]).key == specs[0].key
    assert not hub.requests


def test_a_model_downloads_with_a_timeout_of_years_as_mirrors_set_it(hub, late, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_ETAG_TIMEOUT", 1_500_000_000)
    hub.publish(NAME, late)
    assert checkpoints.find(NAME, False).hash_weights() == checkpoints.find(str(late)).hash_weights()


def test_a_study_keeps_its_commit_when_the_branch_has_moved_on(hub, early, late, tmp_path):
    hub.publish(NAME, late)
    hub.publish(NAME, early, "step1000")
    spec = spec_of("step1000")
    shutil.rmtree(tmp_path / "cache")
    spec_of()
    assert not checkpoints.is_here(NAME, spec.commit, spec.revision)
    hub.publish(NAME, late, "step1000")
    assert spec.find(False).revision == spec.commit


def test_a_wrong_revision_is_named(hub, late):
    hub.publish(NAME, late)
    with pytest.raises(core.HeadscopeError, match="no revision called 'step7'") as caught:
        checkpoints.outline(NAME, "step7")
    assert "--revision" in str(caught.value)
    assert "--revision" not in caught.value.on_page
    with pytest.raises(core.HeadscopeError, match="is a folder"):
        checkpoints.find(str(late), False, "step7")
    with pytest.raises(core.HeadscopeError, match="no model called"):
        checkpoints.find("lab/other", False)


@pytest.mark.parametrize("with_listing", [True, False])
@pytest.mark.parametrize("lost", ["model-00002*", "tokenizer.json"])
def test_an_interrupted_download_is_finished_the_next_time(hub, late, tmp_path, lost, with_listing):
    folder = shutil.copytree(late, tmp_path / "sharded", ignore=shutil.ignore_patterns("*.safetensors"))
    transformers.AutoModelForCausalLM.from_pretrained(late).save_pretrained(folder, max_shard_size="100KB")
    commit, hub.withheld = hub.publish(NAME, folder), {next(folder.glob(lost)).name}
    with pytest.raises(UnavailableError, match="could not be downloaded"):
        checkpoints.find(NAME, False)
    if not with_listing:  # As older versions of the hub's client leave a download.
        shutil.rmtree(next((tmp_path / "cache").glob("*/trees")))
    assert not checkpoints.is_here(NAME, commit)
    hub.withheld = set()
    assert Likelihood(checkpoints.find(NAME, False), FP32).network.shape == (2, 4)
    assert checkpoints.is_here(NAME, commit)


def test_a_gated_model_says_how_to_log_in(hub, late):
    hub.publish(NAME, late)
    hub.gated.add(NAME)
    with pytest.raises(core.HeadscopeError, match=r"gated.*huggingface\.co/lab/model.*hf auth login"):
        checkpoints.find(NAME, False)


@pytest.mark.parametrize("ask", [preflight.examine, lambda name: checkpoints.find(name, False)])
def test_what_cannot_be_studied_is_refused_before_its_weights_are_fetched(hub, late, tmp_path, ask):
    pickled, quantised = (shutil.copytree(late, tmp_path / name) for name in ("pickled", "quantised"))
    (pickled / "model.safetensors").rename(pickled / "pytorch_model.bin")
    config = json.loads((late / "config.json").read_text()) | {"quantization_config": {"quant_method": "awq"}}
    (quantised / "config.json").write_text(json.dumps(config))
    experts = tiny.save_model(tmp_path / "experts", "mixtral")
    for folder, message in [(pickled, "no model.safetensors"), (quantised, "is quantised"), (experts, "have experts")]:
        hub.publish(f"lab/{folder.name}", folder)
        with pytest.raises(core.HeadscopeError, match=message):
            ask(f"lab/{folder.name}")
    assert not hub.weights_sent


def test_the_needs_of_a_model_are_known_with_no_weights(hub, tmp_path):
    hub.publish(NAME, folder := tiny.save_model(tmp_path / "model", "camembert"))
    needs = preflight.examine(NAME, judge="cloze", hardware=FP32)
    assert (needs.runner, needs.download_bytes) == ("general", (folder / "model.safetensors").stat().st_size)
    assert (needs.checkpoint.causal, needs.checkpoint.shape) == (False, (2, 4))
    assert sentence_lengths(needs.checkpoint, ["a"], paired=False)[1] == 126
    assert pace(needs.checkpoint, FP32).token > 0
    with pytest.raises(core.HeadscopeError, match="Erasure does not work"):
        preflight.examine(NAME, erasure=True)
    assert not hub.weights_sent
    checkpoints.find(NAME, False)
    assert preflight.examine(NAME).download_bytes == 0


def test_a_model_too_large_for_the_memory_is_refused_and_a_tight_one_is_warned_of(hub, tmp_path, monkeypatch):
    folder = tiny.save_model(tmp_path / "model", "llama")
    seven_billion = {"hidden_size": 4096, "intermediate_size": 11008, "num_hidden_layers": 32, "head_dim": 1024}
    (folder / "config.json").write_text(json.dumps(json.loads((folder / "config.json").read_text()) | seven_billion))
    hub.publish(NAME, folder)
    monkeypatch.setattr(preflight, "_memory", lambda: (16e9, 12e9))
    with pytest.raises(core.HeadscopeError, match=r"needs about \d\d\.\d GB of memory, and this machine has 16\.0 GB"):
        preflight.examine(NAME, hardware=FP32)
    assert preflight.examine(NAME, hardware=FP32, elsewhere=True).memory_bytes > 4 * 5.9e9
    monkeypatch.setattr(preflight, "_memory", lambda: (128e9, 12e9))
    assert "12.0 GB are free" in preflight.examine(NAME, hardware=FP32).warnings[0]
    with pytest.raises(core.HeadscopeError, match="reads from left to right"):
        preflight.examine(NAME, judge="classifier")
    assert not hub.weights_sent
