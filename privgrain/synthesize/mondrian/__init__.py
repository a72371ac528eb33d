"""Mondrian (LeFevre et al., 2006): real rows, blurred until every k of them read alike."""
