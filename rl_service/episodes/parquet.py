"""Parquet files with checksums, so that a damaged one is noticed and named."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.parquet as pq

from rl_service.errors import UserError
from rl_service.storage import Folder, redact


@contextlib.contextmanager
def blaming(folder: Folder, name: str) -> Iterator[None]:
    """Turn a failure to read or decode a file into an error that names it."""
    try:
        yield
    except (OSError, ValueError, pa.ArrowException) as error:
        cause = redact(str(error).strip().partition("\n")[0])
        raise UserError(f"{folder / name} is damaged or unreadable: {cause}") from None


def write_table(folder: Folder, name: str, table: pa.Table) -> None:
    texts = [field.name for field in table.schema if field.type == pa.string()]
    with folder.writing(name) as path:
        pq.write_table(
            table, path, compression="zstd", use_dictionary=texts, write_page_checksum=True
        )


def read_table(folder: Folder, name: str) -> pa.Table:
    with blaming(folder, name):
        data = pa.BufferReader(folder.read_bytes(name))
        return pq.ParquetFile(data, page_checksum_verification=True).read(use_threads=False)
