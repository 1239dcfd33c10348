"""Runs `python -m hsrec_geo.cli`."""

from hsrec_geo.cli import main

raise SystemExit(main())
