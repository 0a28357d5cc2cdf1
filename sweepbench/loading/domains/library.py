"""Finds domains and lists of distractors by name, and reads each domain at most once."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sweepbench.diagnostics import Place, place_of, reporting_unreadable, shown, shown_path
from sweepbench.loading.domains.domain import domain_file, read_domain
from sweepbench.loading.fields import read_texts
from sweepbench.loading.formats.files import beside, is_file, is_folder, read_text
from sweepbench.spec.domain import Domain
from sweepbench.system.bundled import bundled

DEFAULT_DISTRACTORS = "distractors_v1"


class Library:
    def __init__(self, domain_paths: Any, folders: Sequence[Path], place: Place) -> None:
        """`folders` are those of the spec and then of its datasets."""
        # Among `domain_paths`, the first folder with a name wins. Otherwise a clash is an error.
        self._ordered = domain_paths is not None
        own = [] if self._ordered else list(filter(is_folder, (f / "domains" for f in folders)))
        for written, at in read_texts(domain_paths, place):
            if is_folder(path := beside(folders[0], written)):
                own.append(path.resolve())
            else:
                what = f"there is no folder {shown(shown_path(path))}."
                others = [other.name for other in folders[0].glob("*/")]
                at.report_unknown(what, written, others, "Paths start from the spec's folder.")
        self._own_folders = [f for f in dict.fromkeys(own) if f != bundled("domains")]
        self._folders = (*self._own_folders, bundled("domains"))
        self._files: dict[str, list[Path]] = {}
        for folder in self._folders:
            for file in filter(None, map(domain_file, (folder, *sorted(folder.glob("*/"))))):
                self._files.setdefault(file.parent.name, []).append(file)
        self._read: dict[str, Domain | None] = {}
        # Of each domain that was read, its file.
        self.places: dict[str, Place] = {}

    def exists(self, name: str, place: Place) -> bool:
        """Whether there is such a domain. If not, that is reported at the place."""
        if name in self._files:
            return True
        if folder := next(filter(is_folder, (f / name for f in self._own_folders)), None):
            place.report(f"{shown_path(folder)} has no domain.yaml. Add one.")
        else:
            fix = "Put its folder in domains/ beside the spec, or under one of domain_paths."
            place.report_unknown(f"there is no domain {shown(name)}.", name, self._files, fix)
        return False

    def get(self, name: str, place: Place) -> Domain | None:
        """The domain; None if it is missing or has a mistake, which is reported."""
        if not self.exists(name, place):
            self._read[name] = None
        elif name not in self._read:
            self._read[name] = self._read_first(self._files[name], place)
        return self._read[name]

    def with_helpers(self, own: Sequence[str], place: Place) -> dict[str, Domain] | None:
        """The given domains, then those that they require; None unless all could be read."""
        wanted = [(name, place) for name in own]
        found: dict[str, Domain | None] = {}
        for name, at in wanted:
            if name not in found:
                found[name] = domain = self.get(name, at)
                if domain:
                    wanted += [(other, self.places[name] / "requires") for other in domain.requires]
        valid = {name: domain for name, domain in found.items() if domain}
        return valid if len(valid) == len(found) else None

    def read_so_far(self, own: Sequence[str]) -> dict[str, Domain] | None:
        """As `with_helpers`, for domains that were asked for before. It reports nothing again."""
        if not all(self._read.get(name) for name in own):
            return None
        return self.with_helpers(own, self.places[own[0]]) if own else {}

    @property
    def is_valid(self) -> bool:
        """Whether every domain that was asked for could be read."""
        return all(self._read.values())

    def distractors(self, value: Any, folder: Path, place: Place) -> list[str]:
        """The names in the pool, from a list or from the list file that the value names."""
        value = DEFAULT_DISTRACTORS if value is None else value
        is_name = isinstance(value, str)
        named = self._listed_in(value, folder, place) if is_name else read_texts(value, place)
        return list(dict.fromkeys(name for name, at in named if self.exists(name, at)))

    def _listed_in(self, name: str, folder: Path, place: Place) -> list[tuple[str, Place]]:
        """The names in a list file. The name of a domain stands for a list of one."""
        files = (beside(f, name.removesuffix(".txt") + ".txt") for f in (*self._folders, folder))
        if file := next(filter(is_file, files), None):
            with reporting_unreadable():
                names = (line.partition("#")[0].strip() for line in read_text(file).split("\n"))
                return [(one, place_of(file, n)) for n, one in enumerate(names, start=1) if one]
        elif name in self._files:
            return [(name, place)]
        else:
            known = [*(path.stem for f in self._folders for path in f.glob("*.txt")), *self._files]
            what = f"there is no list of distractors called {shown(name)}."
            fix = "Put NAME.txt among the domains, or list them here: [a, b]."
            place.report_unknown(what, name, known, fix)
        return []

    def _read_first(self, files: list[Path], place: Place) -> Domain | None:
        if (read := read_domain(files[0])) is None:
            return None
        domain, domain_place = read
        self.places[domain.name] = domain_place
        for other in () if self._ordered else files[1:]:
            if other.is_relative_to(bundled("domains")):
                continue
            if (rival := read_domain(other)) and rival[0] != domain:
                folders = f"{shown_path(files[0].parent)} and {shown_path(other.parent)}"
                fix = "Rename one, or choose with domain_paths."
                place.report(f"{folders} are different domains of one name. {fix}")
        return domain
