def test_the_manuals_own_app_opens(documented, launch, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "own.py").write_text(documented("docs/demo.md")[0], encoding="utf-8")
    assert launch(script=tmp_path / "own.py").shows("Chats")
    assert (tmp_path / "my-data" / "heedful").is_dir()
