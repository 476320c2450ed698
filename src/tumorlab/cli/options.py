"""A command's flags and their help, made from the declarations of its options."""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any, get_args

import typer

from tumorlab.cli.progress import progress_bar
from tumorlab.errors import Option, as_flag
from tumorlab.options.declaration import Declaration, Options

type Command = Callable[..., str | None]


def with_options(options: type[Options]) -> Callable[[Command], Command]:
    """Those that the command has no parameter for reach its `**options`. Its text is printed."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(**values: Any) -> None:
            with progress_bar() as progress:
                text = command(**values, **{"progress": progress} if "progress" in declared else {})
            if text:
                print(text)

        own = {n: p for n, p in signature(command).parameters.items() if n != "options"}
        declared = options.declared()
        flags = [
            _flag(parameter, declaration)
            for name, (parameter, declaration) in declared.items()
            if declaration.group and name not in own
        ]
        run.__dict__["__signature__"] = Signature([*own.values(), *flags])
        return run

    return decorate


def _flag(parameter: Parameter, declared: Declaration) -> Parameter:
    first = (get_args(parameter.annotation) or [parameter.annotation])[0]
    kind: Any = first if first in (bool, int, float, Path) else str
    flag, text = as_flag(Option(parameter.name)), declared.help
    if declared.many == "repeated":
        kind, text = list[str], f"{text} Repeatable."
    if parameter.default is True:
        flag += f"/{as_flag(Option(f'no_{parameter.name}'))}"
    option = typer.Option(flag, help=text, rich_help_panel=declared.group, metavar=declared.metavar)
    default = None if declared.many else parameter.default
    return parameter.replace(default=default, annotation=Annotated[kind, option])
