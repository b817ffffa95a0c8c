"""Intervals on proportions."""

from typing import Any

import pandas as pd
from scipy import stats


def with_share(outcomes: Any) -> pd.DataFrame:
    """From grouped booleans: `count` true `of` all, their `share`, and its exact 95% interval."""
    table = outcomes.agg(count="sum", of="size").reset_index()
    count, misses = table["count"], table["of"] - table["count"]
    return table.assign(
        share=count / table["of"],
        lower=pd.Series(stats.beta.ppf(0.025, count, misses + 1)).fillna(0),
        upper=pd.Series(stats.beta.ppf(0.975, count + 1, misses)).fillna(1),
    )
