"""Random edits to a file, and what must hold of any dataset that is read from it."""

import numpy as np
from hypothesis import strategies as st

from tests.userdata.samples import dense

PIECES = [*',;\t|"\n\r \0.-%$(e', "\ufeff", "²", "٣", "-1", "1,234", "1e999", "nan", "9" * 5000]
PIECES += ["id", "label", "split", "train", "test", "train_mask", "source", "Total"]
edits = st.lists(
    st.tuples(
        st.integers(0, 2000),
        st.integers(0, 6),
        st.sampled_from(PIECES).map(str.encode) | st.binary(max_size=3),
    ),
    max_size=3,
)


def edited(data, changes):
    for place, length, piece in changes:
        start = place % (len(data) + 1)
        data = data[:start] + piece + data[start + length :]
    return data


def check(dataset):
    assert dataset.adjacency.shape == (dataset.num_nodes,) * 2
    assert len(dataset.class_names) == dataset.num_classes
    assert dataset.features is None or np.isfinite(dense(dataset)).all()
