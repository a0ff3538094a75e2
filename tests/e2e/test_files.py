"""Every command that reads a table, on one table as people save it."""

import datetime
import gzip
import itertools
import json

import numpy as np
import pytest

from agents import Fleet, ask, refusal, run

HEADER = ["time", "site", "load_kw", "wind", "co2"]
RANDOM = np.random.default_rng(8)
ROWS = [[datetime.datetime(2024, 1, 1, 6) + datetime.timedelta(days=2 * n), ["Zürich", "Cork"][n % 2],
         round(load, 2), round(wind, 1), round(0.3 * load - 5 * wind + noise, 2)]
        for n, (load, wind, noise) in enumerate(RANDOM.uniform([900, 1, 0], [4000, 20, 90], (45, 3)).tolist())]
STREAMS = itertools.count()


def save(header=HEADER, rows=ROWS, separator=",", date="%Y-%m-%dT%H:%M", number=str, quote="", above="", below="",
         newline="\n", encoding="utf-8"):
    def spell(cell):
        text = cell.strftime(date) if hasattr(cell, "year") else number(cell) if isinstance(cell, float) else cell
        return f'"{text}"' if separator in text else f"{quote}{text}{quote}"

    lines = "".join(separator.join(map(spell, row)) + "\n" for row in [header, *rows])
    return (above + lines + below).replace("\n", newline).encode(encoding)


def german(number):
    return f"{number:,}".translate(str.maketrans(",.", ".,"))


def total_of(label, rows):
    return [label, "", *(round(sum(row[column] for row in rows), 2) for column in (2, 3, 4))]


PLAIN = {
    "semicolons": save(separator=";"),
    "tabs": save(separator="\t"),
    "byte order mark and CRLF": save(encoding="utf-8-sig", newline="\r\n"),
    "quotes": save(quote='"'),
    "empty rows": save(rows=[*ROWS[:9], [], [""] * 5, *ROWS[9:]], above="\n\n", below=",,,,\n\n"),
    "title": save(above="Readings, spring\nExported 2024-04-01\n\n"),
    "names": save(header=[" Time", "SITE", "Load kW", "Wind ", "CO2"]),
    "totals": save(rows=[*ROWS[:20], total_of("Subtotal", ROWS[:20]), *ROWS[20:], total_of("Subtotal", ROWS[20:]),
                         total_of("Total", ROWS)]),
    "thousands": save(number=lambda number: f"{number:,}"),
    "thousands by spaces": save(number=lambda number: f"{number:,}".replace(",", "\N{NO-BREAK SPACE}")),
    "day first": save(date="%d.%m.%Y %H:%M"),
    "month first": save(date="%m/%d/%y %I:%M %p"),
    "month names": save(date="%B %d, %Y"),
    "gzip": gzip.compress(save()),
    "JSON Lines": "".join(json.dumps(dict(zip(HEADER, row)), default=str) + "\n" for row in ROWS).encode(),
}
SETTLED_BY_A_FLAG = [
    (save(separator=";", number=german), ["--decimal-comma"]),
    (save(encoding="utf-16", separator="\t"), ["--encoding", "utf-16"]),
]


@pytest.fixture(scope="module")
def agent(tmp_path_factory):
    with Fleet(tmp_path_factory.mktemp("fleet")) as fleet:
        yield fleet.start(1)[0]


def commands(file, agent, stream="s"):
    return [["fit", "regression", file, "co2 ~ load_kw + wind"],
            ["fit", "quantiles", file, "--column", "load_kw"],
            ["fit", "weibull", file, "--duration", "load_kw"],
            ["fit", "clusters", file, "--columns", "load_kw,co2", "-k", 2],
            ["replay", file, "mean(s, load_kw) > 2400", "--time", "time", "--every", "month", "--node-column", "site"],
            ["send", stream, file, "--label-column", "site", "--agent", agent.http]]


@pytest.fixture
def results(agent, tmp_path):
    def of(content, *flags):
        file, stream = tmp_path / "table", f"s{next(STREAMS)}"
        file.write_bytes(content)
        answers = [ask(*words, *flags) for words in commands(file, agent, stream)]
        return [*answers, agent.ask("quantile", stream, "--column", "load_kw", "--by", "site")["groups"]]

    return of


def test_the_clean_file_gives_what_numpy_does(results):
    regression, quantiles, _, _, replay, sent, groups = results(save())
    numbers = np.array([row[2:] for row in ROWS])
    assert list(regression["coefficients"].values()) == pytest.approx(
        np.linalg.lstsq(np.column_stack([np.ones(45), numbers[:, :2]]), numbers[:, 2], rcond=None)[0])
    assert (quantiles["count"], quantiles["max"], sent["accepted"]) == (45, numbers[:, 0].max(), 45)
    assert [period["value"] for period in replay["periods"]] == pytest.approx(
        [np.mean([row[2] for row in ROWS if row[0].month == month]) for month in (1, 2, 3)])
    assert [(group["group"], group["count"]) for group in groups] == [("Cork", 22), ("Zürich", 23)]


@pytest.mark.parametrize("name", PLAIN)
def test_another_spelling_gives_the_clean_result(results, name):
    assert results(PLAIN[name]) == results(save())


@pytest.mark.parametrize("content, flags", SETTLED_BY_A_FLAG, ids=["decimal commas", "UTF-16"])
def test_an_ambiguous_file_is_refused_with_the_flag_that_settles_it(results, agent, tmp_path, content, flags):
    assert results(content, *flags) == results(save())
    (tmp_path / "table").write_bytes(content)
    for words in commands(tmp_path / "table", agent):
        assert " ".join(flags) in refusal(*words), words


def test_labels_in_another_encoding_are_refused_until_it_is_named(results, agent, tmp_path):
    assert results(save(encoding="cp1252"), "--encoding", "windows-1252") == results(save())
    (tmp_path / "table").write_bytes(save(encoding="cp1252"))
    for words in commands(tmp_path / "table", agent)[-2:]:
        assert "--encoding" in refusal(*words)
    assert "unknown encoding" in refusal(*words, "--encoding", "klingon")
    assert "not in the encoding" in refusal(*words, "--encoding", "ascii")


def test_a_comma_that_may_mark_thousands_is_settled_either_way(agent):
    text = 'value\n"1,250"\n980\n'
    for words in ["fit", "quantiles", "-"], ["send", "commas", "-", "--agent", agent.http]:
        assert "--decimal-point if it marks thousands" in refusal(*words, stdin=text)
    assert ask("fit", "quantiles", "-", "--decimal-comma", stdin=text)["min"] == 1.25
    agent.ask("send", "commas", "-", "--decimal-point", stdin=text)
    assert agent.ask("quantile", "commas")["max"] == 1250
    assert "may mark thousands" in refusal("fit", "quantiles", "-", stdin="value\tother\n1.250\t0,5\n2.300\t1,5\n")


def test_days_and_months_that_could_change_places_are_settled_by_a_flag():
    text = "time,value\n01/02/2024,1\n01/03/2024,2\n"
    words = ["replay", "-", "mean(s) > 1", "--time", "time", "--every", "month", "--nodes", 1]
    assert "--date-order" in refusal(*words, stdin=text)
    assert [len(ask(*words, "--date-order", order, stdin=text)["periods"]) for order in ("dmy", "mdy")] == [2, 1]


def test_rows_with_missing_values_are_counted_and_never_pass_unremarked(agent, tmp_path):
    spellings = ["", "NA", "n/a", "NaN", "null", "None", "-", "?", "#N/A", "#DIV/0!", "missing"]
    (tmp_path / "table").write_bytes(save(rows=[*ROWS, *([*ROWS[0][:2], word, word, word] for word in spellings)]))
    for words in commands(tmp_path / "table", agent):
        done = run(*words, "--json")
        assert json.loads(done.stdout)["skipped"] == 11 and "skipped 11 of 56 rows" in done.stderr, words


def test_a_matrix_is_read_as_any_table_is(tmp_path):
    places = RANDOM.uniform(0, 99, (6, 2))
    matrix = np.linalg.norm(places[:, None] - places, axis=2).round(2).tolist()

    def fit(*flags, **spelling):
        (tmp_path / "matrix").write_bytes(save(matrix[0], matrix[1:], **spelling))
        return ask("fit", "coordinates", tmp_path / "matrix", "--probes", 20, *flags)

    assert fit(separator="\t", encoding="utf-8-sig", newline="\r\n", above="Round trips\n\n", quote='"') == fit()
    assert fit("--decimal-comma", separator=";", number=german) == fit()


def test_a_matrix_of_long_rows_keeps_its_first_rows():
    places = np.random.default_rng(1).uniform(0, 100, 200)
    rows = "".join(",".join(f"{abs(a - b):.9f}" for b in places) + "\n" for a in places)
    for title in "", "Round trips,2024\n":
        assert ask("fit", "coordinates", "-", "--probes", 5, stdin=title + rows)["nodes"] == 200
