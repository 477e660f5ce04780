"""The commands that work on whole collections."""

import functools
import json
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

from typer import Exit, Option

from sigtorch.cli.options import AsJson, Data, Device, ModelPath
from sigtorch.console import print_table, printable
from sigtorch.errors import SigtorchError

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
    engine: Literal["local", "ray"] = "local",
    address: Annotated[
        str | None, Option(help="A Ray cluster; by default Ray starts locally.")
    ] = None,
) -> None:
    """Write a row of features for each image. Run it again to resume.

    Example: sigtorch extract scans/ --features masks --out features.parquet
    """
    from sigtorch.bulk import engines, output
    from sigtorch.bulk.extractor import ALL, Extraction, best_device
    from sigtorch.data.layouts import iterate_samples

    if out.resolve() == Path(data).resolve():
        raise SigtorchError("The output would overwrite the list of images: choose another --out.")
    if address and engine != "ray":
        raise SigtorchError("--address needs --engine ray.")
    sets = ALL if features == "all" else tuple(dict.fromkeys(features.split(",")))
    here = best_device("cpu" if engine == "ray" else device)
    job = Extraction(sets, clean, str(model.resolve()) if model else None, conv2d, here)
    run = functools.partial(engines.run_locally, job)
    if engine == "ray":
        run = functools.partial(engines.run_on_ray, job, address=address, device=device)
    statuses = output.extract(job, iterate_samples(data, need_writers=False), out, run)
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
    device: Device = "auto",
    as_json: AsJson = False,
) -> None:
    """Measure a model's error rates on labelled signatures.

    Example: sigtorch evaluate signatures/ --out results
    """
    from sigtorch.data.layouts import read_samples

    samples = read_samples(data)
    from sigtorch import load_model
    from sigtorch.evaluation import report
    from sigtorch.evaluation.collection import load_collection
    from sigtorch.evaluation.figures import figure_table

    chosen, folder = (
        load_model(model, device),
        out or Path(f"outputs/evaluate-{datetime.now():%Y%m%d-%H%M%S}"),
    )
    collection = load_collection(chosen, samples)
    summary = report.evaluate(
        chosen, collection, data, sorted(set(references)), draws, seed, folder
    )
    if as_json:
        print(json.dumps(summary))
    else:
        note = (
            f"{report.footnote(summary)}\nThe report and the raw scores are in {printable(folder)}"
        )
        print_table(*figure_table(summary["verification"]), note)


def calibrate(
    data: Data,
    out: Annotated[Path, Option(help="The model file to write.")],
    model: ModelPath = None,
    skilled: Annotated[
        float, Option(help="The share of skilled forgeries that may be accepted.")
    ] = 0.01,
    random: Annotated[
        float, Option(help="The share of other people's signatures that may be accepted.")
    ] = 0.001,
    genuine: Annotated[
        float, Option(help="The share of genuine signatures that may be rejected.")
    ] = 0.02,
    draws: Draws = 10,
    seed: Seed = 0,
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
    chosen.calibration = refit(chosen, load_collection(chosen, samples), targets, draws, seed)
    save_model(chosen, out)
    rows = [
        (n, f"{t.reject:.3f}", f"{t.accept:.3f}")
        for n, t in chosen.calibration.by_references.items()
    ]
    note = f"Fitted to {chosen.calibration.source}. Wrote {printable(out)}"
    print_table(("references", "review from", "accept from"), rows, note)


def train() -> None:
    """Train a model, with Hydra's key=value arguments.

    Example: sigtorch train model=mlp data.root=signatures/
    """
    from sigtorch.training.main import main

    main()


COMMANDS = (extract, evaluate, calibrate, train)
