"""The `hsrec` command. Nothing heavy is imported until the command line has been understood."""

from hsrec_geo.cli.main import main

__all__ = ["main"]
