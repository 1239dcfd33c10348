"""The scripts behind every measured figure. Run each with `python -m`, from the repository."""
