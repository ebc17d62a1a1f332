"""Every network that the trainer can train, by the name of its weights."""

from . import default
from .task import Task

TASKS: dict[str, Task] = {"default": default}
