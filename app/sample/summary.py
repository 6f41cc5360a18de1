"""A sample script: the mean night-time minimum under each kind of shelter."""

import csv
from pathlib import Path
from statistics import mean

PLOTS = Path(__file__).parent / "data" / "plots.csv"


def minima_by_shelter() -> dict[str, list[float]]:
    minima: dict[str, list[float]] = {}
    with PLOTS.open(encoding="utf-8") as file:
        for plot in csv.DictReader(file):
            minima.setdefault(plot["shelter"], []).append(float(plot["minimum_c"]))
    return minima


if __name__ == "__main__":
    for shelter, values in minima_by_shelter().items():
        print(f"{shelter}: {mean(values):.1f} °C over {len(values)} plots")
