import uuid

from pydantic import BaseModel


class Bike(BaseModel):
    rider: str | None = None
    extras: list[str] = []


class DeskDB(BaseModel):
    bikes: dict[str, Bike]
    receipts: list[str] = []


class LockDB(BaseModel):
    released: bool = False
    is_open: bool = False


class Toolkit:
    reads = writes = ()

    def __init__(self, db):
        self.db = db

    def has_tool(self, name):
        return name in self.reads + self.writes

    def tool_mutates_state(self, name):
        return name in self.writes


class Desk(Toolkit):
    reads, writes = ("free_bikes",), ("hire", "add_extra", "charge")

    def free_bikes(self):
        return ", ".join(name for name, bike in self.db.bikes.items() if bike.rider is None)

    def hire(self, bike, rider):
        if bike not in self.db.bikes:
            raise ValueError("No such bike")
        self.db.bikes[bike].rider = rider
        return "Hired."

    def add_extra(self, bike, extra):
        self.db.bikes[bike].extras.append(extra)
        return "Added."

    def charge(self):
        self.db.receipts.append(uuid.uuid4().hex[:8])
        return self.db.receipts[-1]


class Lock(Toolkit):
    reads, writes = ("look_at_lock",), ("open_lock",)

    def look_at_lock(self):
        return "green" if self.db.released else "red"

    def open_lock(self):
        if not self.db.released:
            raise ValueError("It will not move")
        self.db.is_open = True
        return "Click."

    def lock_is_open(self):
        return self.db.is_open
