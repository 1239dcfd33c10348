"""The terms of `hsrec` that read counts, a file for each."""
