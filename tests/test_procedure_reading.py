"""Finding and reading procedures in documents of many layouts. No model takes part."""

from datetime import timedelta
from pathlib import Path

import pytest

from knowledge.procedures.data_sheets import mentions
from knowledge.procedures.limits import deadline_in
from tests.evaluations.procedure_finding import checks_of, sites_in

SITES = sites_in(Path(__file__).parent / "data" / "procedures.toml")


@pytest.mark.parametrize("site", SITES, ids=lambda site: next(iter(site["files"])))
def test_each_event_gets_its_own_section_whole_or_none(site, tmp_path):
    checks = list(checks_of(site, tmp_path))
    assert len(checks) > len(site["expect"])
    assert [check for check in checks if not check[2]] == []


@pytest.mark.parametrize(
    ("text", "minutes"),
    [
        ("Report it within forty-five minutes of the alarm.", 45),
        ("File it within half an hour.", 30),
        ("File it within 1.5 hrs.", 90),
        ("3일 이내에 보고한다.", 3 * 1440),
        ("File it within 3 business days.", None),
        ("File it within 2 hours of the all-clear.", None),
        ("File it no later than 10 minutes before you leave.", None),
        ("File it within a few hours.", None),
        ("File it within 99999999999999 days.", None),
        ("진화 완료 후 2시간 이내에 보고한다.", None),
        ("근무일 기준 3일 이내에 제출한다.", None),
        ("1개월 이내에 제출한다.", None),
    ],
)
def test_a_limit_is_counted_only_if_it_runs_from_the_event_by_the_clock(text, minutes):
    deadline = deadline_in(text, None)
    assert (deadline.text, deadline.within) == (text, minutes and timedelta(minutes=minutes))


@pytest.mark.parametrize(
    ("name", "report", "is_meant"),
    [
        ("Ethanol", "ETHANOL all over the floor", True),
        ("Ethanol", "에탄올이 샌다", True),
        ("톨루엔", "toluene drum split", True),
        ("Ethanol", "methanol all over the floor", False),
        ("Ethanol", "메탄올 누출", False),
        ("Toluene", "toluene diisocyanate leak", False),
        ("Benzene", "ethyl benzene leak", False),
        ("Sulfuric acid", "황산구리 쏟음", False),
        ("Acetic acid", "acid leak", False),
    ],
)
def test_a_substance_is_known_by_its_whole_name(name, report, is_meant):
    assert bool(list(mentions(report, name))) == is_meant
