import json
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from sigtorch import SigtorchError
from sigtorch.web import guard, server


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
