def test_the_manuals_token_and_check_in_reach_a_real_server(documented, serve, phone, tmp_path):
    site, backend = serve(), {}
    exec(documented("docs/server.md")[0], backend)
    secret = (tmp_path / "state" / "enrolment-secret").read_text().strip()
    token = backend["heedful_token"](secret, "a phone")
    app = {"detector": phone(days=(0, 0)), "token": token, "key": site.local.key}
    before, _, after = documented("docs/protocol.md")[0].partition("https://heedful.example.org")
    assert after
    exec(before + site.url + after, app)
    assert app["outcome"].status == "sent"
