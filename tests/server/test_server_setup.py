"""Settings, the state folder, migrations and the commands."""

import os
import re
import socket
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import text
from typer.testing import CliRunner

from heedful import Detector, HeedfulError, InputError, WholeDevice
from heedful.sharing import Server
from heedful_server import cli, tokens, trial
from heedful_server.database import moving, versions
from heedful_server.database.tables import metadata
from heedful_server.settings import Settings, load_settings
from heedful_server.store import Store


def test_a_flag_beats_the_environment_which_beats_the_file(tmp_path, monkeypatch):
    (tmp_path / "rows.csv").touch()
    written = 'port = 1\ncohort = 10\nstrategy = "FedAdam"\nvalidation = "rows.csv"\nepsilon = 2'
    (tmp_path / "settings.toml").write_text(f"\ufeff{written}\n[plan-options]\nclip = 0.5")
    for name, value in {"STATE": tmp_path, "PORT": 2, "COHORT": 20}.items():
        monkeypatch.setenv(f"HEEDFUL_SERVER_{name}", str(value))
    settings = load_settings(port=3, cohort=None)
    assert (settings.port, settings.cohort, settings.strategy) == (3, 20, "fedadam")
    assert settings.validation == tmp_path / "rows.csv"
    assert settings.privacy_plan() == WholeDevice(2, clip=0.5)


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ("cohrt = 5", "cohrt is not valid: use one of state"),
        ("cohort = 1", "greater than or equal to 2"),
        ('plan = "dpsgd"', "whole-device or dp-sgd, got 'dpsgd'"),
        ("[plan_options]\ncohort = 9", "not 'cohort': in TOML, other settings go above"),
        ("port = ", "not valid TOML"),
        ('validation = "missing.csv"', "missing.csv is not a file"),
        ("cohort = 10.000", "whole number in digits only, got '10.0'"),
        ('cohort = "10.000"', "whole number"),
        ("port = 1\nPort = 2", "given twice"),
        ('host = "0.0.0.0"', "needs TLS"),
        ('host = ""', "needs TLS"),
        ('tls_cert = "settings.toml"', "needs both"),
    ],
)
def test_a_wrong_setting_is_named(tmp_path, written, cause):
    (tmp_path / "settings.toml").write_text(written)
    with pytest.raises(InputError, match=cause):
        load_settings(state=tmp_path).check_serving()


def test_replicas_that_start_together_agree_on_tables_and_key(database, tmp_path):
    settings = Settings(state=tmp_path, database=database)
    script = (
        "import os, sys; from heedful_server.store import Store, Settings\n"
        "os.fork(); os.fork()\n"
        "key = Store(Settings(state=sys.argv[1], database=sys.argv[2] or None), True).key()\n"
        "os.write(1, key.encode() + b' ')"
    )
    printed = subprocess.check_output([sys.executable, "-c", script, tmp_path, database or ""])
    store = Store(settings)
    assert printed.decode().split() == [store.key()] * 4
    with store.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []
    for path in (*tmp_path.glob("*"), *tmp_path.glob("keys/*")):
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0
    store.engine.dispose()


def test_a_newer_database_and_a_missing_key_are_refused_clearly(serve, database):
    site = serve()
    with site.store.engine.begin() as connection:
        connection.execute(text("UPDATE keys SET key = 'ab'"))
    with pytest.raises(InputError, match="all replicas the same folder"):
        serve()
    with site.store.engine.begin() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '999'"))
    with pytest.raises(HeedfulError, match="newer release"):
        serve()


def test_the_revision_that_is_asked_for_is_the_last_migration():
    scripts = ScriptDirectory(Path(versions.__file__).with_name("migrations"))
    assert scripts.get_current_head() == str(versions.REVISION)


@pytest.mark.parametrize("database", ["postgresql"], indirect=True)
def test_a_folder_works_only_with_its_own_database_until_it_is_moved(database, tmp_path):
    here, there = Settings(state=tmp_path), Settings(state=tmp_path, database=database)
    store = Store(here, create=True)
    key = store.key()
    with pytest.raises(InputError, match="belongs with another database"):
        Store(there, create=True)
    with pytest.raises(InputError, match="stop the server first"):
        moving.move(there)
    store.engine.dispose()
    moving.move(there)
    with pytest.raises(InputError, match=r"server\.db is missing"):
        Store(here, create=True)
    Store(Settings(state=tmp_path / "other"), create=True).engine.dispose()
    with pytest.raises(InputError, match="move to an empty one"):
        moving.move(Settings(state=tmp_path / "other", database=database))
    store = Store(there)
    assert store.key() == key and (tmp_path / "other" / "server.db").exists()
    store.engine.dispose()


def test_a_busy_port_is_named_and_leaves_no_folder(serve, tmp_path):
    site = serve()
    assert site.http.get("/healthz").status_code == 200
    with pytest.raises(InputError, match=f"port {site.http.base_url.port}: Address already in use"):
        serve(state=tmp_path / "second", port=site.http.base_url.port)
    assert not (tmp_path / "second").exists()


def test_a_database_of_the_first_format_opens(tmp_path):
    with closing(sqlite3.connect(tmp_path / "server.db")) as stored:
        stored.executescript(Path(__file__).with_name("database_v1.sql").read_text())
    store = Store(Settings(state=tmp_path), create=True)
    with store.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []
        assert connection.scalars(text("SELECT cohort FROM rounds ORDER BY id")).all() == [3, None]
        waiting = connection.execute(text("SELECT track, device, payload FROM updates")).one()
    assert waiting[1:] == (store.pseudonym("d"), b"\1")
    store.engine.dispose()


def test_commands_act_on_a_running_server(serve, database):
    site = serve()

    def run(*arguments):
        env = {"HEEDFUL_SERVER_DATABASE": database}
        options = ["--state", str(site.store.state)]
        result = CliRunner().invoke(
            cli.app, [*arguments, *options], env=env, catch_exceptions=False
        )
        assert result.exit_code == 0
        return result.output.strip()

    assert tokens.holder(site.store.secret, run("token", "sam")) == "sam"
    assert run("key") != run("rotate-key") == site.local.key
    (site.store.state / "settings.toml").write_text('tls_key = "unreadable.pem"')
    run("pause")
    assert site.check_in("a").offer is None
    run("resume")
    site.fill("a", "b", "c")
    assert "version 2 restores version 0" in run("rollback", "0")
    assert "rolled back to version 0" in site.http.get("/status", auth=site.login).text
    run("revoke", "a", "b")
    assert site.get("b").status_code == 403


def test_a_command_never_acts_on_a_database_that_it_has_just_made(serve, tmp_path):
    state = serve().store.state
    (state / "server.db").rename(tmp_path / "elsewhere.db")
    for folder in (state, tmp_path / "typo"):
        with pytest.raises(InputError, match="is missing"):
            Store(Settings(state=folder))
    assert not (state / "server.db").exists() and not (tmp_path / "typo").exists()


def test_run_needs_no_set_up_and_prints_what_an_app_needs(tmp_path):
    state = ["--state", str(tmp_path / "state")]
    command = [sys.executable, "-m", "heedful_server", "run", *state, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            welcome = "".join(process.stdout.readline() for _ in range(6))
            url, key = re.search(r"url +(\S+)\n +key +(\S+)", welcome).groups()
            token = CliRunner().invoke(cli.app, ["token", "sam", *state]).output
            with Detector.load(state_dir=tmp_path / "phone") as detector:
                detector.opt_in()
                assert detector.contribute(Server(url, token, key), now=True).status == "sent"
        finally:
            process.terminate()
    assert url.startswith("http://127.0.0.1:")
    assert (tmp_path / "state/operator-password").read_text().strip() not in welcome


def test_importing_the_package_turns_telemetry_off_and_help_imports_nothing_heavy():
    script = (
        "import os, sys, heedful_server.cli\n"
        "print(os.environ['FLWR_TELEMETRY_ENABLED'], os.environ['ORT_DISABLE_TELEMETRY'])\n"
        "print({'flwr', 'onnxruntime', 'fastapi', 'sqlalchemy'} & set(sys.modules))\n"
        "import heedful_server.trial, heedful_server.rounds.flower\n"
        "print({'torch', 'sklearn', 'matplotlib'} & set(sys.modules))"
    )
    env = os.environ | {"FLWR_TELEMETRY_ENABLED": "1", "ORT_DISABLE_TELEMETRY": "0"}
    printed = subprocess.check_output([sys.executable, "-c", script], env=env, text=True)
    assert printed.splitlines() == ["0 1", "set()", "set()"]


def test_a_trial_closes_a_round_but_never_mixes_with_real_devices(serve, monkeypatch, capsys):
    monkeypatch.setattr("heedful_server.serving.TICK", 0.02)
    site = serve(cohort=20)
    where = site.store.state, int(site.url.rpartition(":")[2]), False
    trial.run_trial(*where)
    assert "released as version 1" in capsys.readouterr().out
    assert site.column("SELECT device FROM updates") == []
    assert site.column("SELECT restores FROM releases ORDER BY version")[-1] == 0
    with socket.socket() as deaf, pytest.raises(HeedfulError, match="run, without TLS"):
        deaf.bind(("127.0.0.1", 0))
        trial.run_trial(site.store.state, deaf.getsockname()[1], False)
    site.fill("a real phone")
    with pytest.raises(HeedfulError, match="real devices"):
        trial.run_trial(*where)


def test_a_trial_can_stay_to_show_its_page(monkeypatch):
    monkeypatch.setattr(trial, "play", lambda *_, **__: None)
    result = CliRunner().invoke(cli.app, ["trial", "--stay"], input="\n", catch_exceptions=False)
    assert "with the password" in result.output and "Press Enter" in result.output
