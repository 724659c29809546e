"""A server that is killed with SIGKILL at each point of its work in turn, and started again.

    python dying_server.py POINTS_FILE SETTINGS_JSON

A point lies before each statement that writes, and on both sides of each commit.
"""

import json
import os
import signal
import sys
from pathlib import Path

import alembic.command  # noqa: F401
from sqlalchemy import Engine, event
from sqlalchemy.engine.default import DefaultDialect

import heedful_server.rounds.flower  # noqa: F401  (both are imported once, so that a restart is quick)
from heedful_server import serving
from heedful_server.settings import Settings

points, settings = Path(sys.argv[1]), Settings(**json.loads(sys.argv[2]))
commit, written = DefaultDialect.do_commit, {}


def reach(point):
    if point not in points.read_text().splitlines():
        with points.open("a") as file:
            print(point, file=file)
        os.kill(os.getpid(), signal.SIGKILL)


@event.listens_for(Engine, "before_cursor_execute")
def execute(connection, cursor, statement, *_):
    words = statement.split()
    if words[0] in ("INSERT", "UPDATE", "DELETE") or words[:2] == ["CREATE", "UNIQUE"]:
        step = " ".join(words[:3])
        steps = written.setdefault(id(connection.connection.dbapi_connection), [])
        steps.append(step)
        reach(" > ".join(steps))
    elif "updates.payload" in statement:
        reach("aggregating")


@event.listens_for(Engine, "rollback")
def rollback(connection):
    written.pop(id(connection.connection.dbapi_connection), None)


def do_commit(dialect, connection):
    steps = written.pop(id(connection.dbapi_connection), [])
    if steps:
        reach(" > ".join([*steps, "COMMIT"]))
    commit(dialect, connection)
    if steps:
        reach(" > ".join([*steps, "COMMIT", "done"]))


DefaultDialect.do_commit, serving.TICK = do_commit, 0.02
points.touch()
while child := os.fork():
    if os.waitpid(child, 0)[1] != signal.SIGKILL:
        sys.exit("the server stopped by itself")
serving.Service(settings).run()
