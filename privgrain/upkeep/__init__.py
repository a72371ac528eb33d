"""Looking after a home: what it holds, mending it, erasing from it and exporting it."""
