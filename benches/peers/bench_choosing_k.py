"""Choosing k: its speed on a precomputed matrix, and how near it comes on labelled paths."""

from __future__ import annotations

import numpy as np
import pandas as pd
import pathkin as pk
from harness import DATA, best_time, compare, duration, heading, real_paths
from numpy.testing import assert_allclose
from scipy.sparse import csr_array
from scipy.sparse.linalg import LinearOperator, eigsh
from scipy.spatial.distance import squareform
from sklearn.metrics import adjusted_rand_score, silhouette_samples

CRITERIA = ("eigengap", "silhouette", "kl", "scree")


def run() -> None:
    condensed = pk.pdist(pk.resample(real_paths("grand-central")[:10_000], 32), "dtw")
    square = squareform(condensed)
    heading("Choosing k from 2 to 30, 10,000 grand-central paths, precomputed")

    def choose(criterion: str) -> pk.KChoice:
        return pk.choose_k(condensed, "precomputed", criterion=criterion, p=64)

    compare(
        "eigengap, and for pathkin the clustering",
        lambda: list(choose("eigengap").scores.values()),
        {"NumPy and ARPACK": lambda: eigengaps(square)},
        floor=None,
        check=lambda ours, peers: assert_allclose(ours, *peers.values(), atol=0.01 * max(ours)),
    )
    labels = choose("eigengap").clustering.labels
    compare(
        "silhouettes",
        lambda: pk.silhouette(condensed, "precomputed", labels),
        {"scikit-learn": lambda: silhouette_samples(square, labels, metric="precomputed")},
        floor=None,
        check=lambda ours, peers: assert_allclose(ours, *peers.values(), atol=1e-9),
    )
    print(f"| Krzanowski-Lai | {duration(best_time(lambda: choose('kl'))[0])} | | | | |")

    print("\n### Chosen k (adjusted Rand index)\n")
    print(f"| Data | true k | {' | '.join(CRITERIA)} |\n|---|{'--:|' * 5}")
    for name in ("vehicles", "pendigits"):
        truth = pd.read_csv(DATA / "trajectories" / f"{name}.csv.gz").groupby("id", sort=False)
        paths = pk.resample(real_paths(name), 32).points.reshape(-1, 32, 2)
        print_accuracy(name, paths, truth.label.first())
        print_accuracy(f"{name}, with headings", with_headings(paths), truth.label.first())


def eigengaps(square: np.ndarray) -> np.ndarray:
    n, reach = len(square), np.partition(square, 7, axis=1)[:, 7]
    rows, columns = np.nonzero(square**2 < 18 * np.outer(reach, reach))
    weights = np.exp(-(square[rows, columns] ** 2) / (reach[rows] * reach[columns]))
    affinity = csr_array((weights * (rows != columns), (rows, columns)))
    scale = (affinity.sum(axis=1) + 0.001) ** -0.5

    def times(vector: np.ndarray) -> np.ndarray:
        return scale * (affinity @ (scale * vector) + 0.001 / n * (scale @ vector))

    values = eigsh(LinearOperator((n, n), times), 31, which="LA", tol=1e-5)[0]
    return -np.diff(values[::-1])[1:]


def with_headings(paths: np.ndarray) -> np.ndarray:
    steps = np.gradient(paths, axis=1)
    headings = steps / np.maximum(np.linalg.norm(steps, axis=2, keepdims=True), 1e-9)
    return np.dstack([paths, headings * np.linalg.norm(paths.std(axis=(0, 1)))])


def print_accuracy(name: str, paths: np.ndarray, truth: pd.Series) -> None:
    matrix, p = pk.pdist(paths, "dtw"), paths[0].size
    found = [pk.kmedoids(matrix, "precomputed", k=truth.nunique())]
    found += [pk.choose_k(matrix, "precomputed", criterion=c, p=p).clustering for c in CRITERIA]
    cells = [f"{each.k} ({adjusted_rand_score(truth, each.labels):.2f})" for each in found]
    print(f"| {name} | {' | '.join(cells)} |", flush=True)
