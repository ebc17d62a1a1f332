"""`python -m delight_engine` is the `delight` command."""

from .cli import main

raise SystemExit(main())
