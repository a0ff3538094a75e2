"""usage: ./run bench [NAME...]

docs/benchmarks.md gives the methods. Only a ratio from one run means anything."""

import sys

import clusters
import interfaces
import lifetimes
import quantiles
import regression
import statsd
import upkeep

BENCHMARKS = {
    "regression": regression.beside_duckdb,
    "commands": interfaces.commands,
    "ingest": interfaces.ingest,
    "bystanders": interfaces.bystanders,
    "growth": interfaces.growth,
    "sketch": quantiles.sketch,
    "series": quantiles.series,
    "query": quantiles.query,
    "statsd": statsd.beside_collectd,
    "coordinates": clusters.coordinates,
    "linkage": clusters.linkage,
    "kmeans": clusters.kmeans,
    "weibull": lifetimes.weibull,
    "serf": upkeep.beside_serf,
    "simgrid": upkeep.beside_simgrid,
}


def main(names: list[str]) -> None:
    if not set(names) <= set(BENCHMARKS):
        sys.exit(f"the benchmarks are {', '.join(BENCHMARKS)}")
    for name in names or BENCHMARKS:
        print(f"\n== {name}: {BENCHMARKS[name].__doc__}\n", flush=True)
        BENCHMARKS[name]()


if __name__ == "__main__":
    main(sys.argv[1:])
