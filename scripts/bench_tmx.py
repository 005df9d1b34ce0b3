"""Measures the CPU time and the peak memory for reading TMX files of several sizes.

    python scripts/bench_tmx.py [--units 250000 500000 1000000] [--packed]

The files are generated. Each unit has three languages and a property, and every fourth unit has
inline codes. A new process reads each file, so the peak memory is only that of reading.
"""

import argparse
import gzip
import multiprocessing
import random
import resource
import sys
import tempfile
import time
from pathlib import Path

from mtrain.corpus.reading import read_rows

TAGS = ["EN-US", "de-DE", "fr-FR"]


def write_tmx(path: Path, units: int) -> None:
    generator = random.Random(0)
    words = ["".join(generator.choices("aäbcdeéfghiklmnorstu", k=5)) for _ in range(5000)]
    sentences = [" ".join(generator.choices(words, k=12)) for _ in range(10_000)]
    with gzip.open(path, "wb", 1) if path.suffix == ".gz" else path.open("wb") as file:
        file.write(b'<?xml version="1.0"?>\n<tmx version="1.4"><header srclang="EN-US"/><body>\n')
        for number in range(units):
            marked = f'<bpt i="1">&lt;b&gt;</bpt>{number}<ept i="1">&lt;/b&gt;</ept>'
            ending = number if number % 4 else marked
            variants = "".join(
                f'  <tuv xml:lang="{tag}"><seg>{generator.choice(sentences)} {ending}</seg></tuv>\n'
                for tag in TAGS
            )
            unit = f'<tu tuid="{number}">\n  <prop type="x-file">manual</prop>\n{variants}</tu>\n'
            file.write(unit.encode())
        file.write(b"</body></tmx>\n")


def measure(path: Path) -> tuple[int, float, float]:
    """The pairs that were read, the CPU seconds that it took, and the peak memory in MB."""
    start = time.process_time()
    pairs = sum(bool(row.source and row.target) for row in read_rows(path, "train", ("en", "de")))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    bytes_per_count = 1 if sys.platform == "darwin" else 1024
    return pairs, time.process_time() - start, peak * bytes_per_count / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--units", type=int, nargs="+", default=[250_000, 500_000, 1_000_000])
    parser.add_argument("--packed", action="store_true", help="read the files through gzip")
    options = parser.parse_args()
    print("| units | file, MB | CPU, s | CPU for a unit, µs | peak memory, MB |")
    print("|---|---|---|---|---|")
    for units in options.units:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "memory.tmx.gz" if options.packed else "memory.tmx")
            write_tmx(path, units)
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                pairs, seconds, peak = pool.apply(measure, [path])
            if pairs != units:
                sys.exit(f"Read {pairs:,} pairs from {units:,} units.")
            size, each = path.stat().st_size / 1e6, seconds / units * 1e6
            print(
                f"| {units:,} | {size:.0f} | {seconds:.1f} | {each:.1f} | {peak:.0f} |", flush=True
            )


if __name__ == "__main__":
    main()
