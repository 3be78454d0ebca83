"""Checks fitted trees against scikit-learn.

Equally good splits lead to different trees, so each node is checked by itself: scikit-learn must
find no better split of its rows, and the same value for a leaf.
"""

import json
import math
import sys
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

Json = dict[str, Any]


def stump(case: Json, features: Any, targets: Any) -> Any:
    """scikit-learn's best single split."""
    settings = {"max_depth": 1, "min_samples_leaf": case["minLeaf"], "random_state": 0}
    if case["criterion"] == "gini":
        weights = np.where(targets > 0, case["weight"], 1 - case["weight"])
        return DecisionTreeClassifier(**settings).fit(features, targets, sample_weight=weights)
    return DecisionTreeRegressor(criterion=case["criterion"], **settings).fit(features, targets)


def impurity(model: Any) -> float:
    """Returns the impurity that is left after the split."""
    tree = model.tree_
    return float((tree.impurity * tree.weighted_n_node_samples)[tree.children_left < 0].sum())


def check(case: Json, features: Any, node: Json, depth: int) -> Counter[str]:
    rows = np.array(node["rows"])
    targets = np.array(case["targets"])[rows]
    best = stump(case, features[rows], targets)
    if "children" not in node:
        assert depth == case["depth"] or best.tree_.node_count == 1, "stopped early"
        leaf = stump(case, np.zeros((len(rows), 1)), targets)
        share = leaf.tree_.value[0, 0]
        value = share @ leaf.classes_ if case["criterion"] == "gini" else share[0]
        assert math.isclose(node["value"], value), (node["value"], value)
        return Counter(leaves=1)

    goes_left = np.isin(rows, node["children"][0]["rows"])
    ours = stump(case, goes_left[:, None], targets)
    assert ours.tree_.node_count == 3 and depth < case["depth"], "split where it must not"
    assert math.isclose(impurity(ours), impurity(best), abs_tol=1e-9), "missed a better split"
    is_same = len(set(zip(goes_left, best.apply(features[rows]), strict=True))) == 2
    found = Counter(["identical splits" if is_same else "ties"])
    return sum((check(case, features, child, depth + 1) for child in node["children"]), found)


def main() -> None:
    total: Counter[str] = Counter()
    for case in json.loads(Path(sys.argv[1]).read_text()):
        # Values become ranks, since scikit-learn's 32-bit floats cannot tell close sizes apart.
        ranks = [np.unique(column, return_inverse=True)[1] for column in case["columns"]]
        total += check(case, np.column_stack(ranks), case["tree"], 0)
    print(dict(total))


if __name__ == "__main__":
    main()
