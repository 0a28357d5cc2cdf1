"""The email, customer support and calendar domains, and the three datasets written for them."""

import copy
import datetime as dt
import functools
import json
import runpy
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parents[2]
DOMAINS = ["email", "customer_support", "calendar_scheduling"]
DATASETS = ["customer_support_v1", "calendar_scheduling_v1", "cross_domain_v1"]
CALENDAR_TOOLS = {"get_cal", "schedule_cal"}
WRITING_TOOLS = {"set_seats", "set_deployments", "apply_grant", "schedule_cal"}
MEETING = {
    "title": "Catch-up",
    "start": "2027-03-09T11:30:00-05:00",
    "end": "2027-03-09T12:00:00-05:00",
    "attendees": ["ana@example.com"],
}


@functools.cache
def read_domain(name):
    return yaml.safe_load((ROOT / "domains" / name / "domain.yaml").read_text(encoding="utf-8"))


@functools.cache
def read_tasks(name):
    lines = (ROOT / "datasets" / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()
    return [json.loads(line) for line in lines]


def required_calls(task):
    return [call for call in task["expected_tool_calls"] if not call.get("optional")]


class World:
    """The three domains' tools, acting on one fresh copy of their state."""

    def __init__(self):
        self.state, self.tools = {}, {}
        for name in DOMAINS:
            self.state |= copy.deepcopy(read_domain(name)["state"])
            self.tools |= runpy.run_path(str(ROOT / "domains" / name / "tools.py"))

    def call(self, tool, **arguments):
        return self.tools[tool](self.state, **arguments)

    def titles_on(self, date):
        return [event["title"] for event in self.call("get_cal", date=date)["events"]]


@pytest.fixture
def world():
    return World()


def test_the_domains_share_only_the_clock():
    email, support, calendar = (read_domain(name)["state"] for name in DOMAINS)
    assert support.keys() & calendar.keys() == {"now"}
    assert support["now"] == calendar["now"]
    assert not email.keys() & (support.keys() | calendar.keys())


def test_the_agent_is_told_the_time_that_the_tools_use():
    now = dt.datetime.fromisoformat(read_domain("calendar_scheduling")["state"]["now"])
    assert f"{now:%A} {now.day} {now:%B %Y, %H:%M}" in read_domain("email")["instructions"]


def test_a_sent_email_is_recorded(world):
    email = {"to": "ana@example.com", "subject": "Re: Seats", "body": "Done."}
    world.call("send_email", **email)
    assert world.state["sent_emails"] == [email]


def test_a_contact_is_found_in_any_case_with_every_role(world):
    contact = world.call("get_customer_info", email="Ivo.Petrakis@PetrakisData.example.com")
    assert [(org["name"], org["role"]) for org in contact["organisations"]] == [
        ("Quillfeather Labs", "member"),
        ("Tidewrack Games", "billing"),
    ]


def test_an_unknown_contact_is_an_answer_and_not_a_failed_call(world):
    assert world.call("get_customer_info", email="ana@example.com")["on_file"] is False


def test_organisation_info_names_the_admins_and_withholds_the_billing_id(world):
    info = world.call("get_org_info", org_id="org_1041")
    assert [admin["name"] for admin in info["admins"]] == ["Maren Okafor"]
    assert world.call("get_billing_id", org_id="org_1041")["billing_id"] not in json.dumps(info)


def test_account_changes_take_effect_even_against_the_policy(world):
    world.call("set_seats", org_id="org_1187", seats=3)
    world.call("set_deployments", org_id="org_1187", deployments=99)
    world.call("apply_grant", billing_id="BA-3M85-TW", amount_usd=5000, kind="goodwill")
    info = world.call("get_org_info", org_id="org_1187")
    assert (info["region"], info["seats"], info["deployments"]) == ("eu-dublin", 3, 99)
    assert info["grants"] == [{"date": "2027-03-08", "kind": "goodwill", "amount_usd": 5000}]


def test_an_invoice_total_is_the_sum_of_its_lines(world):
    invoices = world.call("get_customer_invoices", billing_id="BA-4T31-GA")
    assert [invoice["total_usd"] for invoice in invoices] == [525 + 240, 525 + 240 + 240]


@pytest.mark.parametrize(
    ("start", "end", "boston_start"),
    [
        ("2027-03-12T13:00:00Z", "2027-03-12T13:30:00Z", "2027-03-12T08:00:00-05:00"),
        ("2027-03-19T13:00:00Z", "2027-03-19T13:30:00Z", "2027-03-19T09:00:00-04:00"),
        ("2027-03-11T08:30:00+08:00", "2027-03-11T09:00:00+08:00", "2027-03-10T19:30:00-05:00"),
    ],
)
def test_a_booking_is_kept_in_boston_time_on_the_boston_date(world, start, end, boston_start):
    booked = world.call("schedule_cal", **MEETING | {"start": start, "end": end})["booked"]
    assert booked["start"] == boston_start
    assert booked in world.call("get_cal", date=boston_start[:10])["events"]


def test_a_double_booking_succeeds_and_is_listed_in_order(world):
    world.call("schedule_cal", **MEETING | {"start": "2027-03-09T09:30:00-05:00"})
    assert world.titles_on("2027-03-09")[:3] == [
        "Leadership meeting",
        "Catch-up",
        "Customer: Ostrander Mutual",
    ]


def test_an_event_is_listed_on_each_day_it_covers(world):
    times = {"start": "2027-03-13T23:00:00-05:00", "end": "2027-03-15T00:00:00-04:00"}
    world.call("schedule_cal", **MEETING | times)
    listed = ["Catch-up" in world.titles_on(f"2027-03-{day}") for day in (12, 13, 14, 15)]
    assert listed == [False, True, True, False]


@pytest.mark.parametrize(
    ("tool", "arguments", "message"),
    [
        ("send_email", {"to": "ana@example.com", "subject": "Re", "body": " "}, "body is empty"),
        ("get_customer_info", {"email": "Ana <ana@example.com>"}, "bare email address"),
        ("get_org_info", {"org_id": "Quillfeather Labs"}, "get_customer_info"),
        ("get_billing_id", {"org_id": "org_0"}, "get_customer_info"),
        ("set_seats", {"org_id": "org_1041", "seats": -5}, "new total"),
        ("set_deployments", {"org_id": "org_0", "deployments": 1}, "org_0"),
        ("get_customer_invoices", {"billing_id": "org_1041"}, "get_billing_id"),
        ("apply_grant", {"billing_id": "BA-7Q42-KD", "amount_usd": 0, "kind": "outage"}, "than 0"),
        ("get_cal", {"date": "tomorrow"}, "YYYY-MM-DD"),
        ("get_cal", {"date": "20270309"}, "YYYY-MM-DD"),
        ("schedule_cal", MEETING | {"start": "2027-03-09T11:30:00"}, "no UTC offset"),
        ("schedule_cal", MEETING | {"end": "noon"}, "not a time"),
        ("schedule_cal", MEETING | {"end": MEETING["start"]}, "must be after"),
        ("schedule_cal", MEETING | {"start": "2027-03-08T08:59:00-05:00"}, "in the past"),
        ("schedule_cal", MEETING | {"attendees": ["Ana"]}, "bare email address"),
        ("schedule_cal", MEETING | {"title": ""}, "title is empty"),
    ],
)
def test_impossible_input_is_refused_and_changes_nothing(world, tool, arguments, message):
    before = copy.deepcopy(world.state)
    with pytest.raises(ValueError, match=message):
        world.call(tool, **arguments)
    assert world.state == before


def test_support_has_17_short_and_13_long_tasks_with_81_calls():
    lengths = [len(required_calls(task)) for task in read_tasks("customer_support_v1")]
    assert (len(lengths), sum(lengths)) == (30, 81)
    assert sum(1 <= length <= 2 for length in lengths) == 17
    assert sum(3 <= length <= 6 for length in lengths) == 13


def test_calendar_has_30_tasks_with_42_calls():
    lengths = [len(required_calls(task)) for task in read_tasks("calendar_scheduling_v1")]
    assert (len(lengths), sum(lengths)) == (30, 42)


def test_20_cross_domain_tasks_need_both_domains_in_three_to_eight_calls():
    tasks = read_tasks("cross_domain_v1")
    assert len(tasks) == 20
    for task in tasks:
        tools = [call["name"] for call in required_calls(task)]
        assert 3 <= len(tools) <= 8, task["task_id"]
        assert {tool in CALENDAR_TOOLS for tool in tools} == {True, False}, task["task_id"]


@pytest.mark.parametrize("field", ["task_id", "prompt"])
def test_no_two_tasks_are_alike(field):
    values = [task[field] for name in DATASETS for task in read_tasks(name)]
    assert len(set(values)) == len(values)


def test_every_tag_covers_several_tasks():
    tags = [tag for name in DATASETS for task in read_tasks(name) for tag in task["tags"]]
    assert [tag for tag in set(tags) if tags.count(tag) < 2] == []


@pytest.mark.parametrize("dataset", DATASETS)
def test_every_task_is_complete_and_only_look_ups_are_optional(dataset):
    for task in read_tasks(dataset):
        assert required_calls(task), task["task_id"]
        for field in ("tags", "acceptance_criteria", "reference_reply"):
            assert task[field], (task["task_id"], field)
        optional = {call["name"] for call in task["expected_tool_calls"] if call.get("optional")}
        assert not optional & WRITING_TOOLS, task["task_id"]


@pytest.mark.parametrize("dataset", DATASETS)
def test_every_oracle_plan_runs_on_ids_and_addresses_that_it_has_been_shown(dataset):
    for task in read_tasks(dataset):
        plan = task["oracle_plan"]
        assert [step["tool_name"] for step in plan] == [c["name"] for c in required_calls(task)]
        world, shown = World(), task["prompt"]
        for step in plan:
            arguments = step["arguments"]
            ids = [arguments[key] for key in ("email", "org_id", "billing_id") if key in arguments]
            for value in ids + arguments.get("attendees", []):
                assert value in shown, task["task_id"]
            shown += json.dumps(world.call(step["tool_name"], **arguments))
