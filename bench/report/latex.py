"""leaderboard.tex and comparison.tex."""

import re

from bench.report.escaping import latex
from bench.report.tables.table import Best, Table

# \thetable exists only once a class is loaded, which tells the two uses apart.
_TEMPLATE = r"""%% Compile this file alone, or \input it where booktabs and graphicx are loaded.
\ifdefined\thetable
  \def\benchend{}
\else
  \documentclass{article}
  \usepackage{booktabs,graphicx}
  \usepackage[margin=2cm]{geometry}
  \pagestyle{empty}
  \def\benchend{\end{document}}
  \begin{document}
\fi
\begin{table}
\centering
\caption{%(caption)s}
\label{tab:%(label)s}
\medskip
\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%%
\begin{tabular}{%(columns)s}
\toprule
%(header)s
\midrule
%(rows)s
\bottomrule
\end{tabular}}
\end{table}
\benchend
"""


def document(table: Table, label: str) -> str:
    """A booktabs table, scaled down if it is wider than the text."""
    return _TEMPLATE % {
        "caption": latex(table.caption),
        "label": re.sub(r"[^A-Za-z0-9]+", "-", label).strip("-") or "bench",
        "columns": "l" * table.labels + "r" * (len(table.header) - table.labels),
        "header": _row(table.header),
        "rows": "\n".join(map(_row, table.rows)),
    }


def _row(cells: list[str]) -> str:
    texts = [rf"\textbf{{{latex(c)}}}" if isinstance(c, Best) else latex(c) for c in cells]
    # The braces keep a name that starts with "(" from being read as a rule's argument.
    return "{}" * texts[0].startswith("(") + " & ".join(texts) + r" \\"
