"""Readers and writers."""

from labelings.files.reading.table import Table, read

__all__ = ["Table", "read"]
