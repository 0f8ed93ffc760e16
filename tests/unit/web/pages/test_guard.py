import re
from urllib.parse import urlsplit

from cqaal.web import create_app
from cqaal.web.pages import first_manager_link
from tests.support.pages import PASSWORD, Visitor, error_beside, words

OPEN = {
    "pages.static",
    "pages.accounts.log_in",
    "pages.accounts.login_state",
    "pages.accounts.welcome",
    "pages.queue.index",
}
FOR_REVIEWERS = {
    "pages.projects.home",
    "pages.projects.index",
    "pages.review.index",
    "pages.review.note",
    "pages.accounts.password",
    "pages.accounts.log_out",
}


def routes(app, leaving_out):
    """Every method and path of the route table."""
    return [
        (method, re.sub("<[^>]+>", "1", rule.rule), rule.endpoint)
        for rule in app.url_map.iter_rules()
        for method in sorted(rule.methods & {"GET", "POST", "PUT", "PATCH", "DELETE"})
        if rule.endpoint not in leaving_out
    ]


def send(visitor, method, path):
    return visitor.get(path) if method == "GET" else visitor.post(path, follow=False)


def test_no_page_or_action_opens_without_a_login(app):
    stranger, table = Visitor(app), routes(app, OPEN)
    assert len(table) > 50
    for method, path, endpoint in table:
        response = send(stranger, method, path)
        if endpoint.startswith("pages."):
            assert (response.status_code, urlsplit(response.location).path) == (302, "/login"), path
        else:
            assert response.status_code == (200 if path == "/health" else 401), path
    assert stranger.get("/").location == "/login"


def test_a_reviewer_gets_review_alone(app):
    reviewer = Visitor(app).logged_in_as("rui")
    for method, path, endpoint in routes(app, OPEN | FOR_REVIEWERS):
        if endpoint.startswith("pages."):
            assert send(reviewer, method, path).status_code == 403, path
    assert reviewer.get("/").location == "/projects/1/review"


def test_no_action_is_taken_without_this_session_s_token(app, manager):
    stranger = Visitor(app)
    stranger.get("/login")
    for method, path, endpoint in routes(app, ()):
        if method == "POST" and endpoint.startswith("pages."):
            for sent in ({}, {"csrf_token": stranger.token}):
                assert manager.client.post(path, data=sent).status_code == 400, path


def test_the_protocol_meets_none_of_the_pages_guards(app):
    response = app.test_client().post(
        "/webhook",
        json={"action": "NEW", "padding": "x" * 2**21},
        auth=("cqaal", "invented-secret"),
    )
    assert response.is_json
    assert response.status_code not in (302, 401, 413)
    assert "Set-Cookie" not in response.headers


def test_only_uploads_may_be_large(manager):
    assert manager.post("/projects/1/setup/guidelines", text="x" * 2**21).status_code == 413
    assert "New notes: 1." in words(manager.import_('{"text": "Fever."}' + "\n" * 2**21))


def test_cookies_and_headers_are_strict(live):
    settings = live.settings.model_copy(update={"public_url": "https://cqaal.example.org"})
    response = create_app(settings, live.services).test_client().get("/login")
    assert {"Secure", "HttpOnly", "SameSite=Lax"} <= set(response.headers["Set-Cookie"].split("; "))
    assert response.headers["Content-Security-Policy"].startswith("default-src 'none'")
    assert "unsafe" not in response.headers["Content-Security-Policy"]
    assert response.headers["Cache-Control"] == "no-store"


def test_the_first_link_makes_a_manager_once(live):
    path = urlsplit(first_manager_link(live.settings, live.services)).path
    visitor = Visitor(create_app(live.settings, live.services))
    refused = visitor.post(path, name="maria", password="short", again="short")
    assert error_beside(refused, "password") == "A password has at least 10 characters."
    welcomed = visitor.post(path, name="maria", password=PASSWORD, again=PASSWORD)
    assert welcomed.request.path == "/projects/1"
    assert visitor.get(path).status_code == 410
    assert first_manager_link(live.settings, live.services) is None


def test_a_login_leads_on_to_the_page_wanted_but_never_to_another_site(app):
    wanted = "/projects/1/assignments?state=done"
    login_pages = {Visitor(app).get(wanted).location: wanted} | {
        f"/login?next={address}": "/"
        for address in (
            "//example.org",
            "/%5Cexample.org",
            "/%09/example.org",
            "http://example.org",
        )
    }
    for path, landing in login_pages.items():
        response = Visitor(app).post(path, follow=False, name="maria", password=PASSWORD)
        assert response.location == landing


def test_a_copied_cookie_is_worthless_after_logout(app, manager):
    copy = app.test_client()
    copy.set_cookie("cqaal_session", manager.client.get_cookie("cqaal_session").value)
    assert copy.get("/accounts").status_code == 200
    manager.post("/logout")
    assert copy.get("/accounts").status_code == 302


def test_changing_a_password_takes_the_old_one_and_ends_other_logins(app, manager):
    elsewhere = Visitor(app).logged_in_as("maria")
    new = {"password": "another password", "again": "another password"}
    assert error_beside(manager.post("/password", current="wrong", **new), "current")
    assert "is changed" in words(manager.post("/password", current=PASSWORD, **new))
    assert elsewhere.get("/accounts").status_code == 302


def test_a_failure_gets_a_page_of_ours_that_quotes_nothing(app, manager, monkeypatch):
    def fail(_context):
        raise RuntimeError("Chest pain since Monday.")

    app.testing = False
    monkeypatch.setattr("cqaal.web.pages.views.overview.read_overview", fail)
    page = manager.get("/projects/1")
    assert page.status_code == 500
    assert "Something failed on the server" in page.text
    assert "Chest pain" not in page.text


def test_odd_addresses_get_a_page_and_no_failure(started, manager):
    for path, status in {
        "/projects/2": 404,
        "/projects/1/assignments/99999999999999999999": 404,
        "/projects/1/review/999": 404,
        "/projects/1/setup/team/member?name=nobody": 404,
        "/projects/1/assignments?page=99999999999999999999&round=x&state=y&purpose=z": 200,
        "/projects/1/assignments?page=-4&round=99999999999999999999": 200,
        "/projects/1/assignments?note=%00": 400,
        "/projects/1/review?kind=other&settled=-1&lang=../x": 200,
        "/projects/1/notes?words=%25_%5C&state=x&import=99999999999999999999&page=x": 200,
        "/projects/1/notes/999": 404,
        "/projects/1/jobs/999": 404,
        "/queue/1/wrong": 404,
        "/queue/2/wrong": 404,
    }.items():
        assert manager.get(path).status_code == status, path
