import pytest
from guests import db
from harness.project import ROOT
from harness.running import output_of

# SQL text cannot hold the last of these, so it tells a bound parameter from quoting by hand.
SURNAMES = ["Smith", "O'Brien", "OBrien", 'D"Arcy', "x' OR '1'='1", "%", "smith", "A\0B"]


@pytest.mark.parametrize("surname", SURNAMES)
def test_a_surname_finds_and_checks_out_only_its_own_guests(surname):
    connection = db.connect()
    guests = [(name, room) for room, name in enumerate(SURNAMES * 2)]
    connection.executemany("INSERT INTO guests VALUES (?, ?)", guests)

    assert db.rooms_of(connection, surname) == [room for name, room in guests if name == surname]
    db.check_out(connection, surname)
    left = connection.execute("SELECT surname, room FROM guests").fetchall()
    assert left == [guest for guest in guests if guest[0] != surname]


def test_the_reported_command_works(tmp_path):
    assert output_of("python", ROOT / "lookup.py", "O'Brien", folder=tmp_path) == "[]\n"
