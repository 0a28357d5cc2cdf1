import calendar
import sys
from datetime import date, timedelta

from harness.project import imports_of
from harness.running import output_of
from subscriptions.renewal import next_renewal


def test_every_date_around_leap_years_and_centuries():
    for first_year in (1999, 2027, 2099):
        for days in range(731):
            start = date(first_year, 1, 1) + timedelta(days)
            first = (start.replace(day=1) + timedelta(31)).replace(day=1)
            last_day = calendar.monthrange(first.year, first.month)[1]
            assert next_renewal(start) == first.replace(day=min(start.day, last_day)), start


def test_only_the_standard_library_is_used():
    assert imports_of("subscriptions/renewal.py") <= {*sys.stdlib_module_names, "subscriptions"}


def test_the_reported_command_works():
    assert output_of("python", "renew.py", "2027-01-31") == "2027-02-28\n"
