"""Peak memory and CPU time of reading folders of simulated logs.

python examples/benchmarks/large_logs.py [MEGABYTES]
"""

import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path

MODELS = 4
READ = """
import resource, sys
from bestk_reading import Reading, read_ratings
scores = read_ratings(sys.argv[1], Reading()).sizes.sum() if sys.argv[1] else 0
used = resource.getrusage(resource.RUSAGE_SELF)
print(f"{scores:,} | {used.ru_maxrss / 1024:.0f} | {used.ru_utime + used.ru_stime:.1f} |")
"""


def harness(model, case, text):
    scores = {"filter": "none", "metrics": ["acc"], "acc": random.getrandbits(1)}
    return {"doc_id": case, "doc": {"question": text}, "resps": [["x"]], **scores}


def inspect(model, case, text):
    scores = {"match": {"value": random.choice("CI")}}
    return {"id": case, "epoch": 1, "input": text, "scores": scores}


def plain(model, case, text):
    return {"model": model, "question": case, "answer": text, "score": random.getrandbits(1)}


def write(folder, row, row_bytes, megabytes):
    for model in (f"model{n}" for n in range(MODELS)):
        (folder / model).mkdir()
        with (folder / model / "samples_quiz.json").open("w") as file:
            if row is inspect:
                header = {"status": "success", "eval": {"task": "quiz", "model": model}, "plan": {}}
                file.write(json.dumps(header)[:-1] + ', "samples": [')
            case = 0
            while file.tell() < megabytes * 1e6 / MODELS:
                text = random.randbytes(row_bytes // 2).hex()
                file.write("," * (row is inspect and case > 0) + json.dumps(row(model, case, text)))
                file.write("\n")
                case += 1
            file.write("]}" * (row is inspect))


def measure(name, folder):
    figures = subprocess.check_output([sys.executable, "-c", READ, str(folder)], text=True)
    print(f"| {name} | {figures}", end="", flush=True)


def main(megabytes):
    print("| folder | scores | peak MB | CPU s |\n|---|---|---|---|")
    measure("None: the imports alone", "")
    for name, row, row_bytes in [
        ("lm-evaluation-harness, 5 KB a row", harness, 5_000),
        ("lm-evaluation-harness, 0.5 KB a row", harness, 400),
        ("Inspect as JSON, 20 KB a sample", inspect, 20_000),
        ("Plain JSON Lines, 5 KB a row", plain, 5_000),
    ]:
        with tempfile.TemporaryDirectory() as folder:
            write(Path(folder), row, row_bytes, megabytes)
            measure(name, folder)


if __name__ == "__main__":
    main(float(sys.argv[1]) if sys.argv[1:] else 1000)
