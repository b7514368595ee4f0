from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from holdfire.cli.options import SuiteName
from holdfire.cli.output import printable


class Format(StrEnum):
    KAGGLE = "kaggle"
    HUGGINGFACE = "huggingface"


def command(
    suite: SuiteName,
    format: Annotated[Format, typer.Option(case_sensitive=False, help="Where the files will go.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write them in.")],
) -> None:
    """Write a suite as files that are ready to publish, and list them.

    A file that is already there is never changed.
    """
    from holdfire.adapters.huggingface import dataset_files
    from holdfire.adapters.kaggle.export import task_files
    from holdfire.adapters.publishing import write_files
    from holdfire.suites.catalog import load_suite

    files_of = task_files if format is Format.KAGGLE else dataset_files
    for path in write_files(out, files_of(load_suite(suite))):
        print(printable(str(path)))
