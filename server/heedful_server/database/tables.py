"""The tables as they are today. Changing one takes a migration, and a new `versions.REVISION`."""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    text,
)

metadata = MetaData()


def _key(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, primary_key=True, autoincrement=False)


def _field(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, nullable=False)


# One row. The salt turns a device's name into its pseudonym.
service = Table(
    "service", metadata, _key("id", Integer), _field("salt", LargeBinary), _field("paused", Boolean)
)
keys = Table(
    "keys", metadata, _key("number", Integer), _field("key", Text), _field("endorsement", Text)
)
revoked = Table("revoked", metadata, _key("device", Text))
refusals = Table("refusals", metadata, _key("reason", Text), _field("total", BigInteger))

# A track is one head of one bundle under one plan. It has one open round.
rounds = Table(
    "rounds",
    metadata,
    Column("id", Integer, primary_key=True),
    _field("track", Text),
    _field("bundle", Text),
    _field("head", Text),
    _field("plan", Text),
    Column("closed", Double),
    Column("cohort", Integer),
    Column("version", Integer),  # of the release that it led to
    Column("fault", Text),  # or why it led to none
    Column("auc", Double),
    Column("recall", Double),
    Column("false_alarms", Double),
    Index(
        "one_open_round",
        "track",
        unique=True,
        sqlite_where=text("closed IS NULL"),
        postgresql_where=text("closed IS NULL"),
    ),
)

# Updates wait on a track, not a round. So a late one counts, and a short round carries over.
updates = Table(
    "updates", metadata, _key("track", Text), _key("device", Text), _field("payload", LargeBinary)
)

# What outlives an update. `round` is 0 where the plan allows a device one update in all.
receipts = Table("receipts", metadata, _key("device", Text), _key("round", Integer))

releases = Table(
    "releases",
    metadata,
    _key("bundle", Text),
    _key("head", Text),
    _key("version", Integer),
    _field("created", Double),
    _field("weights", LargeBinary),
    _field("optimiser", LargeBinary),
    Column("restores", Integer),  # the version that a rollback went back to
)
