"""Figures as the docs show them."""

import pandas as pd


def markdown(frame: pd.DataFrame, decimals: int = 3) -> str:
    def cell(value: object) -> str:
        if isinstance(value, float):
            return "" if pd.isna(value) else f"{value:.{decimals}f}"
        return str(value)

    flat = frame.astype(object).reset_index()
    lines = [["" if name == "index" else name for name in flat.columns], ["---"] * flat.shape[1]]
    return "\n".join(f"| {' | '.join(map(cell, line))} |" for line in [*lines, *flat.itertuples(index=False)])
