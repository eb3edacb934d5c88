"""LoRA training against the transformers Trainer with PEFT.

Both get the same pairs, adapter size, batch, learning rate and number of steps. All else is at each one's defaults.
The recipe is short and hot, so that both can learn in minutes.
"""

import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import peft
import transformers

from headscope.core import Recipe
from headscope.core.data.suites import open_suite
from headscope.core.data.task import Item, Split
from headscope.core.models import checkpoints
from headscope.core.models.hardware import Hardware
from headscope.core.models.judges.classifier import Classifier
from headscope.core.models.training import Trainer

from .common import Rows, precisions, show, timed
from .scoring import margins

MODEL = checkpoints.find("distilbert/distilbert-base-uncased")
PARADIGMS = ("anaphor_number_agreement", "irregular_past_participle_verbs", "npi_present_2", "wh_island")
RECIPE = Recipe(learning_rate=1e-3, steps=150)


def items(split: Split) -> list[Item]:
    return [*open_suite("blimp").paradigm(name).items(split, permuted=True) for name in PARADIGMS]


PAIRS, LABELS = zip(*[(item.shown, int(not item.good_first)) for item in items("training")], strict=True)


def ours(precision: str, folder: Path) -> None:
    trainer = Trainer(MODEL, Hardware("cpu", precision), PAIRS, LABELS, RECIPE, seed=0)
    while trainer.step < trainer.steps:
        trainer.advance()
    for name, content in trainer.adapter().items():
        (folder / name).write_bytes(content)


def theirs(folder: Path) -> None:
    transformers.set_seed(0)
    tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL.folder)
    lora = peft.LoraConfig(
        task_type="SEQ_CLS", r=RECIPE.rank, lora_alpha=RECIPE.alpha, target_modules=["q_lin", "v_lin"]
    )
    model = peft.get_peft_model(transformers.AutoModelForSequenceClassification.from_pretrained(MODEL.folder), lora)
    arguments = transformers.TrainingArguments(
        str(folder),
        per_device_train_batch_size=RECIPE.batch,
        learning_rate=RECIPE.learning_rate,
        max_steps=RECIPE.steps_for(len(PAIRS)),
    )
    examples: Any = [{**tokenizer(*pair), "label": label} for pair, label in zip(PAIRS, LABELS, strict=True)]
    transformers.Trainer(model, arguments, train_dataset=examples, processing_class=tokenizer).train()
    model.save_pretrained(str(folder))


def measure() -> Rows:
    ways = {"Trainer with PEFT": theirs} | {f"Headscope, {each}": partial(ours, each) for each in precisions()}
    runs = {}
    for name, train in ways.items():
        with tempfile.TemporaryDirectory() as folder:
            seconds, _ = timed(partial(train, Path(folder)))
            judge = Classifier(MODEL, Hardware("cpu", precisions()[0]), Path(folder))
            runs[name] = seconds, np.mean(margins(judge, items("development")) > 0)
    slow = runs["Trainer with PEFT"][0]
    return [{"way": name, "s": s, "times faster": slow / s, "accuracy": right} for name, (s, right) in runs.items()]


if __name__ == "__main__":
    show(f"{RECIPE.steps} steps of DistilBERT, scored on {100 * len(PARADIGMS)} held-out pairs", measure())
