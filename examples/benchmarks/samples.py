"""How many samples does the default take, beside every other algorithm and the lower bound?"""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any

import attrs
import numpy as np
from instances import COINS, FILES, GAUSSIAN, Instance, instance, random_instance
from page import in_parallel, parser_for, publish

from bestk_framework.plugin import Floats

DEFAULT, DRIFT = "default", "--drift"
PROVEN = [
    "lucb-intervals",
    "lucb++",
    "bilateral",
    "uniform",
    "ugape",
    "clucb",
    "lucb1",
    "kl-lucb",
    "exp-gap",
]
VARIANTS = [DEFAULT, DRIFT, *PROVEN, "paper", "top-two"]
ON_A_BUDGET = [DEFAULT, DRIFT, "sar", "top-two", "uniform"]
SAMPLES_AN_ARM = [5, 20, 50]
#: The default was tuned on lower seeds.
FIRST_SEED = 10_000


@attrs.frozen
class Runs:
    samples: Floats
    wrong: int
    unfinished: int

    @property
    def mean(self) -> float:
        return float(self.samples.mean())

    @property
    def error(self) -> float:
        return float(self.samples.std(ddof=1) / math.sqrt(len(self.samples)))

    def __str__(self) -> str:
        mean = float(f"{self.mean:.3g}")
        figure = f"{mean:,.0f}" if mean < 1e9 else f"{mean:.1e}".replace("+", "").replace("e0", "e")
        return f"{figure} ±{100 * self.error / self.mean:.0f}%"


def options_of(variant: str) -> dict[str, Any]:
    special = {DEFAULT: {}, DRIFT: {"drift": True}, "paper": {"subroutines": "paper"}}
    return special.get(variant, {"algorithm": variant})


def measure(problem: Instance, variant: str, seeds: int, budget: int | None = None) -> Runs:
    if budget is None:  # Reached only if a wrong decision leaves a tie.
        budget = 10**8 if variant in (DEFAULT, DRIFT) else 10**17
    options = options_of(variant) | {"budget": budget}
    samples, wrong, unfinished = [], 0, 0
    for seed in range(FIRST_SEED, FIRST_SEED + seeds):
        result = problem.run(seed, **options)
        samples.append(result.samples)
        wrong += problem.is_wrong(result)
        unfinished += result.status != "certified"
    return Runs(np.array(samples, dtype=float), wrong, unfinished)


def geometric_mean(values: list[float]) -> float:
    return float(np.exp(np.log(values).mean()))


def to_certify(problems: dict[str, Instance], seeds: int, page: Path | None) -> None:
    cells = [(n, v) for n in problems for v in VARIANTS if v != "kl-lucb" or n not in GAUSSIAN]
    jobs = [(problems[n], v, seeds if v == DEFAULT else max(2, seeds // 10)) for n, v in cells]
    runs = dict(zip(cells, in_parallel(measure, jobs), strict=True))
    bounds = {name: problems[name].lower_bound() for name in problems if name in GAUSSIAN}

    rows = []
    for name in problems:
        ours = runs[name, DEFAULT]
        best = min((v for v in PROVEN if (name, v) in runs), key=lambda v: runs[name, v].mean)
        bound = bounds.get(name)
        against = [f"{bound:,.0f}", f"{ours.mean / bound:.1f}"] if bound else ["", ""]
        rival = f"{runs[name, best].mean / ours.mean:.1f} (`{best}`)"
        rows.append([f"`{name}`", str(ours), f"{ours.wrong}", *against, rival])
    if bounds:
        ratio = geometric_mean([runs[name, DEFAULT].mean / bounds[name] for name in bounds])
        rows.append(["geometric mean", "", "", "", f"**{ratio:.2f}**", ""])
    header = ["instance", "samples", "wrong", "lower bound", "× lower bound"]
    publish("default", [*header, "best proven rival ÷ default"], rows, page)

    for table, names in (
        ("gaussian", list(bounds)),
        ("bounded", [n for n in problems if n not in bounds]),
    ):
        rows = []
        for variant in VARIANTS[1:]:
            if row := [runs[name, variant] for name in names if (name, variant) in runs]:
                faults = [sum(r.wrong for r in row), sum(r.unfinished for r in row)]
                rows.append([f"`{variant}`", *map(str, row), *map(str, faults)])
        publish(table, ["", *(f"`{name}`" for name in names), "wrong", "unfinished"], rows, page)
    if unfinished := sum(runs[name, DEFAULT].unfinished for name in problems):
        raise SystemExit(f"{unfinished} runs of the default reached their budget.")
    if page:
        plot(runs, list(problems), bounds, page.parent / "images" / "samples.png")


def plot(
    runs: dict[tuple[str, str], Runs], names: list[str], bounds: dict[str, float], path: Path
) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9.5, 1.2 + 0.32 * len(names)), layout="constrained")
    axes = figure.subplots()
    ours = {name: runs[name, DEFAULT].mean for name in names}
    axes.axvline(1, color="black", label=DEFAULT)
    for variant, marker in zip([DRIFT, *PROVEN, "top-two"], "o*^vs<>DPXx", strict=True):
        shown = [name for name in names if (name, variant) in runs]
        ratios = [runs[name, variant].mean / ours[name] for name in shown]
        label = variant + " (no proof)" * (variant == "top-two")
        axes.plot(ratios, [names.index(name) for name in shown], marker, label=label, alpha=0.8)
    ratios = [bound / ours[name] for name, bound in bounds.items()]
    axes.plot(ratios, range(len(bounds)), "k|", markersize=12, label="lower bound")
    axes.set(xscale="log", xlabel="mean samples ÷ the default's", ylim=(len(names) - 0.5, -0.5))
    axes.set_yticks(range(len(names)), names)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.grid(axis="y", alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside right center", frameon=False)
    path.parent.mkdir(exist_ok=True)
    figure.savefig(path, dpi=120)


def on_a_budget(problems: dict[str, Instance], seeds: int, page: Path | None) -> None:
    few = {name: problem for name, problem in problems.items() if len(problem.means) <= 100}
    cells = [
        (name, variant, each) for name in few for variant in ON_A_BUDGET for each in SAMPLES_AN_ARM
    ]
    jobs = [(few[name], v, seeds, each * len(few[name].means)) for name, v, each in cells]
    runs = dict(zip(cells, in_parallel(measure, jobs), strict=True))

    def right(name: str, variant: str) -> str:
        shares = (1 - runs[name, variant, each].wrong / seeds for each in SAMPLES_AN_ARM)
        return " / ".join(f"{100 * share:.0f}" for share in shares)

    rows = [[f"`{name}`", *(right(name, variant) for variant in ON_A_BUDGET)] for name in few]
    publish("budgets", ["instance", DEFAULT, *(f"`{v}`" for v in ON_A_BUDGET[1:])], rows, page)


def held_out(count: int, seeds: int, page: Path | None) -> None:
    problems, variants = (
        [random_instance(seed) for seed in range(count)],
        [DEFAULT, DRIFT, "lucb++"],
    )
    runs = in_parallel(measure, [(p, variant, seeds) for variant in variants for p in problems])
    bounds, rows = [problem.lower_bound() for problem in problems], []
    for i, variant in enumerate(variants):
        own = runs[i * count : (i + 1) * count]
        ratios = [r.mean / bound for r, bound in zip(own, bounds, strict=True)]
        dearer = sum(r.mean > ours.mean for r, ours in zip(own, runs, strict=False))
        figures = (f"{x:.1f}" for x in (geometric_mean(ratios), min(ratios), max(ratios)))
        name, dearer_on = (f"`{variant}`", f"{dearer} of {count}") if i else (variant, "")
        rows.append([name, *figures, dearer_on, str(sum(r.wrong for r in own))])
    header = ["", "× lower bound, geometric mean", "least", "most", "dearer than the default on"]
    publish("held-out", [*header, "wrong"], rows, page)


def main() -> None:
    parser = parser_for(__doc__, seeds=300)
    parser.add_argument("--data", type=Path, metavar="FOLDER", help="holds the public ratings")
    parser.add_argument("--only", nargs="+", choices=[*GAUSSIAN, *FILES, *COINS], metavar="NAME")
    parser.add_argument("--held-out", type=int, default=60, metavar="N", help="random instances")
    options = parser.parse_args()
    names = [*GAUSSIAN, *(FILES if options.data else ()), *COINS]
    if options.seeds < 2 or options.held_out < 1 or set(options.only or ()) - set(names):
        parser.error("give 2 or more seeds, 1 or more random instances, and --data for real files")
    problems = {
        name: instance(name, options.data) for name in names if name in (options.only or names)
    }
    to_certify(problems, options.seeds, options.write)
    on_a_budget(problems, options.seeds, options.write)
    held_out(options.held_out, max(2, options.seeds // 30), options.write)


if __name__ == "__main__":
    main()
