"""The schema, and shorthands for what its tables have in common."""

from typing import Any

from sqlalchemy import (
    CheckConstraint,
    Column,
    DateTime,
    Identity,
    Integer,
    MetaData,
    Table,
    text,
)
from sqlalchemy.schema import SchemaItem

metadata = MetaData(
    schema="store",
    naming_convention={
        "pk": "%(table_name)s_pkey",
        "fk": "%(table_name)s_%(column_0_name)s_fkey",
        "uq": "%(table_name)s_%(column_0_name)s_key",
        "ix": "%(table_name)s_%(column_0_name)s_idx",
        "ck": "%(table_name)s_%(constraint_name)s",
    },
)
TIME = DateTime(timezone=True)


def identity(kind: Any = Integer) -> Column[Any]:
    return Column("id", kind, Identity(), primary_key=True)


def required(name: str, kind: Any, default: str | None = None, **options: Any) -> Column[Any]:
    server_default = None if default is None else text(default)
    return Column(name, kind, nullable=False, server_default=server_default, **options)


def one_of(column: str, *values: str) -> CheckConstraint:
    return CheckConstraint(f"{column} IN ({', '.join(map(repr, values))})", name=f"known_{column}")


def table(name: str, *parts: SchemaItem) -> Table:
    return Table(name, metadata, *parts)
