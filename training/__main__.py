"""Lets torchrun start the command: `torchrun -m delight_training train ...`."""

from .cli import main

raise SystemExit(main())
