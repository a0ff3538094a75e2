import json
import re

import jsonschema
import yaml

from agents import ROOT
from servers import fetch


def closed(schema):
    """A field that the description lacks must fail too."""
    if isinstance(schema, list):
        return [closed(part) for part in schema]
    if not isinstance(schema, dict):
        return schema
    return {**{key: closed(part) for key, part in schema.items()},
            **({"additionalProperties": False} if "properties" in schema else {})}


def test_every_route_is_described_and_answers_as_described(fleet):
    agent, *_ = fleet.start(4, "--statsd", "127.0.0.1:0", "--alertmanager", "http://127.0.0.1:9")
    api = closed(yaml.safe_load(fetch(f"http://{agent.http}/openapi.yaml")[2]))
    described = {(method.upper(), path) for path, item in api["paths"].items()
                 for method in item.keys() - {"parameters"}}
    routes = re.findall(r'\{"([A-Z]+)", "(/\S*)"', (ROOT / "src" / "agent" / "api" / "api.cpp").read_text())
    assert described == {(method, path.replace("*", "{name}")) for method, path in routes}
    called = set()

    def follow(part):
        return api["components"][part["$ref"].split("/")[2]][part["$ref"].split("/")[3]] if "$ref" in part else part

    def check(value, content):
        jsonschema.validate(value, {**content.get("schema", {}), "components": api["components"]})

    def call(method, path, name="", query="", body=None, expected=200):
        operation = api["paths"][path][method.lower()]
        parameters = api["paths"][path].get("parameters", []) + operation.get("parameters", [])
        assert set(re.findall(r"(\w+)=[^&]*", query)) <= {follow(parameter)["name"] for parameter in parameters}
        if isinstance(body, dict):
            check(body, operation["requestBody"]["content"]["application/json"])
        status, headers, text = fetch(f"http://{agent.http}{path.format(name=name)}?{query}".rstrip("?"), method,
                                      json.dumps(body) if isinstance(body, dict) else body,
                                      {"Content-Type": "application/json"})
        assert status == expected, text
        content = follow(operation["responses"]["200" if status == 200 else "default"])["content"]
        kind = headers["Content-Type"].split(";")[0]
        answer = json.loads(text) if kind == "application/json" else text
        check(answer, content[kind])
        called.add((method, path))
        return answer

    call("PUT", "/v1/watches/{name}", "w", body={"rule": "r2(s, y ~ x + c) < 0.5", "rows": 9, "by": "g", "refit": True,
                                                 "algorithm": "dremo", "model": {"intercept": 0, "x": 1, "c": 0}})
    call("POST", "/v1/streams/{name}/rows", "s", "label=g&separator=,",
         "x,y,c,g\n" + "".join(f"{x},{x * x},1,a\n" for x in range(9)) + "1,,1,a\n")
    call("POST", "/v1/watches/{name}/refit", "w")
    call("GET", "/v1/watches/{name}", "w")
    call("GET", "/v1/watches/{name}", "absent", expected=404)
    call("GET", "/v1/streams/{name}/quantiles", "s", "column=y&by=g&q=p99&window=1m&where=g=a&via=collect")
    call("GET", "/v1/streams/{name}/quantiles", "empty")
    call("GET", "/v1/streams/{name}/histogram", "s", "column=y&bins=3&kind=equal-probability")
    call("POST", "/v1/metrics", body="{}")
    for path, query in [("/healthz", ""), ("/metrics", ""), ("/metrics/fleet", "stream=s,y"), ("/v1/status", ""),
                        ("/v1/members", ""), ("/v1/lookup", "key=k"), ("/v1/events", "after=0"), ("/v1/watches", ""),
                        ("/v1/streams", "prefix=s"), ("/v1/lifetimes", ""), ("/v1/rtt", "node=n1"),
                        ("/v1/nearest", "n=2"), ("/v1/sites", "within=9ms"), ("/v1/coordinates", ""),
                        ("/v1/placement", "replicas=2&key=k"), ("/v1/keys", "")]:
        call("GET", path, query=query)
    old, new = call("POST", "/v1/keys", body=fleet.secret("new").read_text())["keys"]
    call("POST", "/v1/keys/{name}/use", new["id"])
    call("DELETE", "/v1/keys/{name}", old["id"], "force=false")
    call("DELETE", "/v1/watches/{name}", "w")
    fleet.agents[3].end(15)
    fleet.await_counts(3, 4)
    call("POST", "/v1/members/{name}/retire", "n3")
    call("POST", "/v1/leave")
    assert called == described
