import json
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor, as_completed

import httpx
import pytest

from sigtorch import Gallery, SigtorchError
from sigtorch.verification.results import Location
from sigtorch.web import guard, server, workload
from tests.cheques import accepted, cheque


@pytest.fixture
def client(serve):
    with httpx.Client(base_url=serve(), timeout=120, trust_env=False) as client:
        yield client


def upload(field, *paths):
    return [(field, (str(path), path.read_bytes())) for path in paths]


def test_eight_clients_at_once_get_what_python_gets(client, enrolled, signed):
    cases = [(f"{w:03}", path) for w in range(4) for path in (*signed(w)[5:], *signed(w, "forged"))]
    with ThreadPoolExecutor(8) as pool:
        replies = pool.map(
            lambda c: client.post(
                "/verify", data={"writer": c[0]}, files=upload("image", c[1])
            ).json(),
            cases,
        )
    expected = [enrolled.verify(*case).to_dict() | {"report": None} for case in cases]
    assert list(replies) == json.loads(json.dumps(expected))


def test_every_verb(client, signed):
    image, references, writer = upload("image", signed(7)[6]), signed(7)[:4], {"writer": "../a/b"}
    added = client.post("/enroll", data=writer, files=upload("images", *references)).json()
    assert [result["added"] for result in added] == [1] * 4
    assert {**writer, "references": 4} in client.get("/writers").json()
    named = client.post("/identify", files=image).json()
    compared = client.post(
        "/compare", data={"report": True}, files=image + upload("references", *references)
    ).json()
    assert (named["writer"], named["score"]) == ("../a/b", compared["score"])
    assert compared["report"].startswith("<!doctype html>")
    assert client.post("/locate", files=image).json()["boxes"] == [named["box"]]
    assert client.post("/locate", data={"page": 2}, files=image).json()["status"] == "unreadable"
    assert client.post("/locate", data={"zone": "1"}, files=image).status_code == 400
    assert [client.post("/remove", data=writer).status_code for _ in range(2)] == [200, 404]
    assert (
        "POST /verify" in client.get("/docs").text
        and "/verify" in client.get("/openapi.json").json()["paths"]
    )


def test_a_path_is_not_an_upload(client, signed):
    assert client.post("/identify", data={"image": str(signed(0)[0])}).status_code == 422


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Host": "other.example", "Origin": "http://other.example"},
    ],
)
def test_another_site_can_neither_read_nor_change_the_gallery(client, headers):
    assert client.get("/writers", headers=headers).status_code == 403
    assert client.post("/remove", data={"writer": "000"}, headers=headers).status_code == 403
    assert len(client.get("/writers").json()) == 6


def test_an_upload_past_the_limit_is_refused_with_or_without_a_length(client, monkeypatch):
    monkeypatch.setattr(guard, "MAX_UPLOAD", 1000)
    request = client.build_request("POST", "/locate", files={"image": bytes(2000)})
    chunked = {
        "content": iter([request.read()]),
        "headers": {"Content-Type": request.headers["Content-Type"]},
    }
    assert client.send(request).status_code == client.post("/locate", **chunked).status_code == 413


def test_a_token_is_needed_once_set(serve):
    url, headers = (
        serve("secret") + "/writers",
        [{}, {"Authorization": "Bearer x"}, {"Authorization": "Bearer secret"}],
    )
    assert [httpx.get(url, headers=h, trust_env=False).status_code for h in headers] == [
        401,
        401,
        200,
    ]


def test_only_loopback_is_served_without_a_token(enrolled, monkeypatch):
    hosts = []
    monkeypatch.setattr(server.uvicorn, "run", lambda app, host, port: hosts.append(host))
    for host in ("0.0.0.0", "::", "", "bank.example"):
        with pytest.raises(SigtorchError, match="needs a token"):
            server.run(enrolled, host, 8000, None)
    server.run(enrolled, "::1", 8000, None)
    server.run(enrolled, "0.0.0.0", 8000, "secret")
    assert hosts == ["::1", "0.0.0.0"]


def test_strictness_and_a_rule_are_form_fields(client, enrolled, signed, tmp_path):
    image = cheque(tmp_path / "c.png", accepted(enrolled, signed, 0), accepted(enrolled, signed, 2))

    def verify(**data):
        return client.post("/verify", data=data, files=upload("image", image))

    rule = {"signers": "000|001|002", "need": 2, "strictness": "low"}
    expected = enrolled.verify(image=image, extra={"cheque": "007"}, **rule)
    reply = verify(**rule, extra='{"cheque": "007"}').json()
    assert reply == json.loads(json.dumps(expected.to_dict() | {"report": None}))
    assert (reply["decision"], reply["strictness"], reply["missing"]) == ("accept", "low", ["001"])
    assert reply["similarity"] != verify(**rule | {"strictness": "high"}).json()["similarity"]
    bad = [{}, {"signers": "000|001"}, rule | {"writer": "000"}, rule | {"extra": "[1"}]
    assert [verify(**data).status_code for data in bad] == [400] * 4
    assert verify(writer="000", strictness="strict").status_code == 422
    assert client.get("/cases").json() == []


def test_a_recorded_case_is_listed_shown_decided_and_erased(client, signed):
    data = {"writer": "000", "record": True, "extra": '{"payee": "=1+1"}'}
    first, again = (
        client.post("/verify", data=data, files=upload("image", signed(1)[0])) for _ in "12"
    )
    assert first.json() == again.json()
    assert ["Already-Recorded" in reply.headers for reply in (first, again)] == [False, True]
    assert [one["case"] for one in client.get("/cases?open=true&search=payee%3D").json()] == ["1"]
    assert client.get("/cases/1").json()["pages"][0]["picture"].startswith("data:image/jpeg")
    assert "QD-17" in client.post("/cases/1/report", data={"case_number": "QD-17"}).text

    said = {"decision": "reject", "reviewer": "Ines", "reason": "Forged"}
    decided = [client.post(f"/cases/{case}/decide", data=said).status_code for case in "112"]
    assert decided == [200, 409, 404] and client.get("/desk").json()["open_cases"] == 0
    assert ",'=1+1," in (table := client.get("/cases.csv").text) and ",Ines,reject,Forged," in table
    assert client.post("/remove", data={"writer": "000"}).status_code == 409
    assert client.post("/remove", data={"writer": "000", "force": True}).json()["cases"] == 1


def test_writers_are_paged_and_a_blank_reference_erases_nobody(client):
    assert client.post("/remove", data={"writer": "001", "reference": ""}).status_code == 400
    assert client.post("/remove", data={"writer": "001", "reference": "6"}).status_code == 200
    assert client.get("/writers?search=00&after=000&limit=2").json() == [
        {"writer": "001", "references": 4},
        {"writer": "002", "references": 5},
    ]
    assert [one["id"] for one in client.get("/references?writer=001").json()] == [
        "7",
        "8",
        "9",
        "10",
    ]


def test_a_proxys_header_names_the_reviewer_only_if_the_operator_says_so(serve, gallery):
    gallery.verify("000", b"junk", record=True)
    plain, proxied = serve(), serve(reviewer_header="X-User")

    def decide(url, after, headers):
        data = {"decision": "reject", "reviewer": "Typed", "reason": "x", "after": after}
        return httpx.post(f"{url}/cases/1/decide", data=data, headers=headers, trust_env=False)

    signed_on = {"X-User": "Inès".encode()}
    assert decide(proxied, 0, {}).status_code == 403
    assert decide(proxied, 0, signed_on).is_success and decide(plain, 1, signed_on).is_success
    assert [review.reviewer for review in gallery.cases()[0].reviews] == ["Inès", "Typed"]


def test_a_new_gallery_is_empty_until_the_first_write_creates_it(serve, signed, tmp_path):
    url, image = serve(gallery=Gallery(tmp_path / "new.db")), upload("image", signed(0)[0])
    with httpx.Client(base_url=url, timeout=120, trust_env=False) as client:
        assert client.get("/writers").json() == client.get("/cases").json() == []
        assert client.post("/identify", files=image).json()["message"] == "No writers are enrolled."
        assert client.post("/remove", data={"writer": "a"}).status_code == 404
        assert not (tmp_path / "new.db").exists()
        assert client.post("/identify", data={"record": True}, files=image).json()["case"] == "1"


def test_work_in_flight_is_bounded_and_the_overflow_gets_503(serve, monkeypatch):
    monkeypatch.setattr(workload, "AT_ONCE", 2)
    monkeypatch.setattr(workload, "MOST_WAITING", 3)
    started, working, release = [], threading.Semaphore(0), threading.Event()

    def held(sample, finder):
        started.append(sample)
        working.release()
        release.wait(60)
        return Location(sample.image)

    monkeypatch.setattr(Location, "of", held)
    with (
        httpx.Client(base_url=serve(), timeout=120, trust_env=False) as client,
        ThreadPoolExecutor(6) as pool,
    ):
        replies = as_completed(
            pool.submit(client.post, "/locate", files={"image": b"x"}) for _ in range(6)
        )
        refused = next(replies).result()
        assert working.acquire(timeout=60) and working.acquire(timeout=60)
        at_once, writers = len(started), client.get("/writers").json()
        release.set()
        assert [reply.result().status_code for reply in replies] == [200] * 5
    assert (refused.status_code, refused.headers["Retry-After"]) == (503, "5")
    assert (at_once, len(writers)) == (2, 6)


def test_a_missing_temporary_folder_is_the_services_fault(client, monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "gone"))
    reply = client.post("/locate", files={"image": bytes(2_000_000)})  # too large to stay in memory
    assert reply.status_code == 503 and "temporary folder" in reply.json()["detail"]
