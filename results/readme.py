"""Write the atlas's published ranking into the README: python results/readme.py [--check]"""

import argparse
from pathlib import Path

from bench.analysis.ranks import field, ranking
from bench.analysis.scores import leaderboard
from bench.report.publish import publish_table
from bench.report.tables.rank_tables import ranking_table
from bench.reporting import results_of
from bench.store.shipped import shipped_leaderboard

README = Path(__file__).parent.parent / "README.md"

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    check = parser.parse_args().check
    results = results_of(shipped_leaderboard("atlas"))
    table = ranking_table(results, ranking(field(results, leaderboard(results))))
    if not publish_table(table, README, check) and check:
        raise SystemExit("The README's ranking is stale. Run: python results/readme.py")
