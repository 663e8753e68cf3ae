"""`bench predict`."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bench
from bench.errors import InputError

SHOP = Path(__file__).parents[2] / "examples" / "shop"


def test_every_node_is_labelled_in_the_users_own_terms_by_the_best_on_validation(project, capfd):
    shutil.copytree(SHOP, "shop")
    done = project.bench("predict", "shop", "--to", "labels.csv", "--splits", 1, "--jobs", 1)
    written, shop = pd.read_csv("labels.csv", dtype={"id": str}), bench.load("shop")
    assert list(written) == ["id", "label", "probability"]
    assert list(written["id"]) == list(shop.node_ids) and (shop.labels < 0).any()
    assert written["probability"].between(1 / shop.num_classes - 0.001, 1).all()

    board = bench.load_results().leaderboard().set_index("model")
    winner = board["val"].idxmax()
    assert {"mlp", "trees"} < set(board.index) and done.stdout.startswith(f"{winner} won")
    test = shop.splits[0].test
    right = written["label"].to_numpy()[test] == np.array(shop.class_names)[shop.labels[test]]
    assert right.mean() == pytest.approx(board.loc[winner, "accuracy"], abs=1e-6)
    assert f"about {100 * board.loc[winner, 'mean']:.1f}" in done.stdout

    table = bench.predict("shop", "labels.csv", splits=1)
    assert "0 remaining" in capfd.readouterr().err and table.attrs["model"] == winner
    assert list(table["label"]) == list(written["label"])
    Path("labels.csv").write_text("id,label,probability\n")
    for target, message in ("labels.csv", "left untouched"), ("shop/nodes.csv", "own files"):
        with pytest.raises(InputError, match=message):
            bench.predict("shop", target)
