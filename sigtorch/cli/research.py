"""The commands that work on whole collections."""

import json
from datetime import datetime
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from sigtorch.cli.options import (
    Address,
    AsJson,
    Data,
    Detector,
    Device,
    EngineName,
    ModelPath,
    Separator,
)
from sigtorch.console import print_table, printable
from sigtorch.verification.networks import Networks

Seed = Annotated[int, Option(min=0, help="Seeds the draws of references.")]
Draws = Annotated[int, Option(min=1, help="Draws of references for each writer and count.")]


def extract(
    data: Data,
    out: Annotated[Path, Option(help="A .parquet or .csv file.")] = Path("features.parquet"),
    features: Annotated[
        str, Option(help="masks, moments or all; or feature sets, with commas between.")
    ] = "masks",
    clean: Annotated[
        bool, Option("--clean", help="Find and clean the signature on each page.")
    ] = False,
    model: Annotated[
        Path | None, Option(help="Clean, then apply this mlp or rules3ext model's preprocessing.")
    ] = None,
    conv2d: Annotated[
        bool, Option("--conv2d", help="Count masks by conv2d, on the CPU too.")
    ] = False,
    device: Device = "auto",
    engine: EngineName = "local",
    address: Address = None,
) -> None:
    """Write a row of features for each image. Run it again to resume.

    Example: sigtorch extract scans/ --features masks --out features.parquet
    """
    from sigtorch.bulk import output
    from sigtorch.bulk.engines import Engine
    from sigtorch.bulk.extractor import ALL, Extraction
    from sigtorch.data.layouts import iterate_samples

    sets = ALL if features == "all" else tuple(dict.fromkeys(features.split(",")))
    job = Extraction(sets, clean, str(model.resolve()) if model else None, conv2d)
    run = Engine(engine, address, device)
    statuses = output.extract(job, iterate_samples(data, need_writers=False), out, run, [data])
    print_table(("status", "images"), statuses.items(), f"Wrote {printable(out)}")
    raise Exit(0 if set(statuses) == {"ok"} else 2)


def evaluate(
    data: Data,
    model: ModelPath = None,
    out: Annotated[
        Path | None, Option(help="A folder for the results; by default, under outputs/.")
    ] = None,
    references: Annotated[
        list[int], Option(min=1, help="A number of references; repeat it for several.")
    ] = [1, 3, 5, 10],  # noqa: B006
    draws: Draws = 10,
    seed: Seed = 0,
    first: Annotated[
        bool, Option("--first", help="Enrol each writer's first files, as from one card.")
    ] = False,
    detection: Annotated[
        bool, Option("--detection", help="Measure only how well the rows' boxes are found.")
    ] = False,
    detector: Detector = None,
    separator: Separator = None,
    device: Device = "auto",
    as_json: AsJson = False,
) -> None:
    """Measure a model's error rates on labelled signatures, or the finding of boxed ones.

    Example: sigtorch evaluate signatures/ --out results
    """
    from sigtorch.data.boxed import lists_only_boxes

    if detection or lists_only_boxes(data):
        return _evaluate_detection(data, Networks(None, detector, separator, device), out, as_json)
    import sigtorch
    from sigtorch.evaluation.figures import figure_table
    from sigtorch.evaluation.report import footnote

    folder = out or Path(f"outputs/evaluate-{datetime.now():%Y%m%d-%H%M%S}")
    summary = sigtorch.evaluate(
        data,
        model,
        references=references,
        draws=draws,
        seed=seed,
        first=first,
        out=folder,
        device=device,
        detector=detector,
        separator=separator,
    )
    if as_json:
        return print(json.dumps(summary))
    note = f"{footnote(summary)}\nThe report and the raw scores are in {printable(folder)}"
    return print_table(*figure_table(summary["verification"]), note)


def _evaluate_detection(data: str, networks: Networks, out: Path | None, as_json: bool) -> None:
    from sigtorch.evaluation.figures import percent
    from sigtorch.evaluation.report import evaluate_detection

    summary = evaluate_detection(networks.finder(), data, out)
    if as_json:
        return print(json.dumps(summary))
    rows = [(name.replace("_", " "), percent(rate)) for name, rate in summary["detection"].items()]
    note = f"{summary['boxes']} boxes on {summary['pages']} pages, matched at an IoU of 0.5."
    return print_table(("detection", "rate"), rows, note)


def calibrate(
    data: Data,
    out: Annotated[Path, Option(help="The model file to write.")],
    model: ModelPath = None,
    skilled: Annotated[
        float, Option(help="The share of skilled forgeries that `high` may accept.")
    ] = 0.01,
    random: Annotated[
        float, Option(help="The share of other people's signatures that may be accepted.")
    ] = 0.001,
    genuine: Annotated[
        float, Option(help="The share of genuine signatures that may be rejected.")
    ] = 0.02,
    draws: Draws = 10,
    seed: Seed = 0,
    detector: Detector = None,
    separator: Separator = None,
    device: Device = "auto",
) -> None:
    """Refit a model's thresholds to your own signatures and targets.

    Example: sigtorch calibrate signatures/ --skilled 0.005 --out bank.safetensors
    """
    from sigtorch.data.layouts import read_samples
    from sigtorch.models.thresholds import Targets

    targets, samples = Targets(skilled, random, genuine), read_samples(data)
    from sigtorch.evaluation.calibration import refit
    from sigtorch.evaluation.collection import load_collection
    from sigtorch.models.file import check_replaceable, load_model, save_model

    check_replaceable(out)
    chosen = load_model(model, device)
    verifier = Networks(chosen, detector, separator).verifier()
    chosen.calibration = fitted = refit(
        verifier, load_collection(verifier, samples), targets, draws, seed
    )
    save_model(chosen, out)
    rows = [
        (
            count,
            f"{high.reject:.3f}",
            *(f"{fitted.at(count, level).accept:.3f}" for level in fitted.levels),
        )
        for count, high in fitted.levels["high"].items()
    ]
    header = ("references", "review from", *(f"accept at {level}" for level in fitted.levels))
    print_table(header, rows, f"Fitted to {fitted.source}. Wrote {printable(out)}")


def train() -> None:
    """Train a model, with Hydra's key=value arguments.

    Example: sigtorch train model=mlp data.root=signatures/
    """
    from sigtorch.training.main import main

    main()


COMMANDS = (extract, evaluate, calibrate, train)
