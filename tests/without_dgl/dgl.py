"""With this folder first on PYTHONPATH, DGL is as absent as on Python 3.13, also in workers."""

raise ModuleNotFoundError("No module named 'dgl'", name="dgl")
