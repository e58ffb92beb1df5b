import numpy as np

NOON = 1706702400  # 2024-01-31 12:00 UTC


def contents(paths):
    return {path.id: np.asarray(path).tolist() for path in paths}
