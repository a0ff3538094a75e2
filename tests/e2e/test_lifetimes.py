import pytest

from agents import ROOT, ask, refusal, run

FITS = {"genfan": (1.058446, 26296.85, -135.153), "electronics": (0.153745, 6.189619e21, -144.617),
        "titan_gpus": (2.879374, 2.232195e8, -105119.041), "tor_sessions_2024": (0.440954, 109300.6, -684958.820)}


@pytest.mark.parametrize("name", FITS)
def test_censored_fits_match_the_reference_values(data, name):
    header, *rows = (data / "lifetimes" / f"{name}.csv").read_text().splitlines()
    if header.endswith("start_known"):
        rows = [row for row in rows if row.endswith(",1")]
    duration = next(column for column in header.split(",") if column.startswith("duration"))
    fit = ask("fit", "weibull", "-", "--duration", duration, "--event", "event", stdin="\n".join([header, *rows]))
    assert (fit["shape"], fit["scale"], fit["log_likelihood"]) == pytest.approx(FITS[name], rel=1e-5)


def test_events_as_people_write_them_and_mistakes(tmp_path):
    flags = ["fit", "weibull", "-", "--duration", "age", "--event", "died", "--entry", "from"]
    rows = "Age;Died;From\n10;TRUE;0\n20;yes;5\n30;1;10\n40;No;20\n50;0;30\n7;NA;0\n3;1;3\n"
    fit = ask(*flags, "--report", tmp_path / "page.html", stdin=rows)
    assert (fit["shape"], fit["deaths"], fit["skipped"]) == (pytest.approx(0.9431, abs=1e-4), 3, 2)
    assert "95% INTERVAL" in run(*flags, stdin=rows).stdout
    assert "intervals" not in ask(*flags, "--method", "rank", stdin=rows)
    assert "line 3: '2'" in refusal(*flags, stdin="age,died,from\n1,1,0\n2,2,0\n")
    assert "'censored'" in refusal(*flags, stdin="age,died,from\n1,1,0\n2,censored,0\n")
    assert "from the age 9 to 2" in refusal(*flags, stdin="age,died,from\n1,1,0\n2,1,9\n")
    assert "not enough data: 1 death" in refusal(*flags, stdin="age,died,from\n1,1,0\n2,0,0\n")


def test_fitting_the_dead_alone_is_biased():
    result = ask("sim", ROOT / "scenarios" / "slides" / "lifetime-estimators.toml", "--set", "trials=500",
                 "--set", "only=shape 0.5, 30% alive, samples=100")
    figures = result["workloads"][0]["figures"]
    assert figures["printed"]["bias"] < -70 and abs(figures["mle"]["bias"]) < 8
