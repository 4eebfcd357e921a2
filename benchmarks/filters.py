"""`filters` on all of MR, from the command line, and its clustering against scikit-learn's.

python benchmarks/filters.py
"""

import json
import tempfile
import time
from pathlib import Path

import numpy as np
from common import SHARED, measure, print_header, print_row
from sklearn.cluster import MeanShift

import seqaudit
from seqaudit.instruments.filters.families import mean_shift

REVIEWS = SHARED / "data/sentiment/mr"


print_header("Filters", "Test accuracy", "Training, s", "Texts", "filters, s", "Peak MB")
for widths, count in (("2,3", 20), ("2,3,4", 100)):
    with tempfile.TemporaryDirectory() as scratch:
        trained = seqaudit.train(data=REVIEWS, cell="cnn", widths=widths, filters=count)
        model, out = trained.save(Path(scratch, "model")), Path(scratch, "out")
        seconds, peak = measure("-m", "seqaudit", "filters", model, "--data", REVIEWS, "--out", out)
        result, training = json.loads((out / "result.json").read_text()), trained.to_dict()
    print_row(
        result["summary"]["filters"],
        f"{training['accuracy']['test']['accuracy']:.1%}",
        f"{training['run']['seconds']:.0f}",
        f"{result['data']['rows']:,}",
        f"{seconds:.1f}",
        f"{peak:.0f}",
    )

print_header("Points", "MeanShift, s", "Ours, s", "Ratio", "Largest difference in a centre")
rng = np.random.default_rng(0)
points = rng.normal(size=(1000, 3)) + 4 * np.eye(3)[rng.integers(3, size=1000)]
began = time.perf_counter()
theirs = MeanShift().fit(points).cluster_centers_
between = time.perf_counter()
ours = mean_shift(points)
slow, fast = between - began, time.perf_counter() - between
times = f"{slow:.2f}", f"{fast:.3f}", f"{slow / fast:.0f}"
print_row(len(points), *times, f"{np.abs(ours - theirs).max():.0e}")
