"""The first tables."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None


def upgrade() -> None:
    integer, text, blob, double = sa.Integer, sa.Text, sa.LargeBinary, sa.Double
    _create("service", {"id": integer}, {"salt": blob, "paused": sa.Boolean})
    _create("keys", {"number": integer}, {"key": text, "endorsement": text})
    _create("revoked", {"device": text}, {})
    _create("refusals", {"reason": text}, {"total": sa.BigInteger})
    _create("updates", {"track": text, "device": text}, {"payload": blob})
    _create("receipts", {"device": text, "round": integer}, {})
    _create(
        "releases",
        {"bundle": text, "head": text, "version": integer},
        {"created": double, "weights": blob, "optimiser": blob},
        restores=integer,
    )
    _create(
        "rounds",
        {"id": integer},
        {"track": text, "bundle": text, "head": text, "plan": text},
        closed=double,
        cohort=integer,
        version=integer,
        fault=text,
        auc=double,
        recall=double,
        false_alarms=double,
    )
    is_open = sa.text("closed IS NULL")
    op.create_index(
        "one_open_round",
        "rounds",
        ["track"],
        unique=True,
        sqlite_where=is_open,
        postgresql_where=is_open,
    )


def _create(table: str, key: dict[str, Any], required: dict[str, Any], **optional: Any) -> None:
    counts = table == "rounds"
    op.create_table(
        table,
        *(sa.Column(*column, primary_key=True, autoincrement=counts) for column in key.items()),
        *(sa.Column(*column, nullable=False) for column in required.items()),
        *(sa.Column(*column) for column in optional.items()),
    )
