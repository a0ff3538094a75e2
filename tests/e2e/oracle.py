"""The central answers, from NumPy."""

import collections
import csv
import gzip

import math
from fractions import Fraction

import numpy as np


def complete_rows_by_month(path, columns):
    months = collections.defaultdict(list)
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as file:
        for row in csv.DictReader(file):
            if all(row[column] for column in columns):
                months[row["time"][:7]].append([float(row[column]) for column in columns])
    return [np.array(rows) for _, rows in sorted(months.items())]


def design(rows):
    """Each row is its features and then its target."""
    return np.column_stack([np.ones(len(rows)), rows[:, :-1]])


def fit(rows):
    q, r = np.linalg.qr(design(rows))
    return np.linalg.solve(r, q.T @ rows[:, -1])


def r2(rows, coefficients):
    target = rows[:, -1]
    return 1 - np.sum((target - design(rows) @ coefficients) ** 2) / np.sum((target - target.mean()) ** 2)


def as_csv(columns, rows):
    return "\n".join([",".join(columns), *(",".join(map(str, row)) for row in rows.tolist())]) + "\n"


def check_quantiles(answer, values, within=0.01):
    assert (answer["count"], answer["min"], answer["max"]) == (len(values), values.min(), values.max())
    ordered = np.sort(values)
    for quantile in answer["quantiles"]:
        exact = ordered[max(1, math.ceil(Fraction(str(quantile["q"])) * len(values))) - 1]
        assert quantile["low"] <= exact <= quantile["high"], (quantile, exact)
        assert abs(quantile["value"] - exact) <= within * abs(exact), (quantile, exact)
