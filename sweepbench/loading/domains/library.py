"""Finds domains and lists of distractors by name, and reads each domain at most once."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from sweepbench.diagnostics import Place, Unreadable, place_of, shown, shown_path
from sweepbench.loading.domains.domain import domain_file, read_domain
from sweepbench.loading.fields import read_texts
from sweepbench.loading.formats.files import beside, is_file, is_folder, read_text
from sweepbench.spec.domain import Domain
from sweepbench.system.bundled import bundled

DEFAULT_DISTRACTORS = "distractors_v1"


class Library:
    def __init__(self, folders: Sequence[Path], *, ordered: bool) -> None:
        """If `ordered`, the first folder with a name wins. Otherwise a clash is an error."""
        self._own_folders = [f for f in dict.fromkeys(folders) if f != bundled("domains")]
        self._ordered = ordered
        self._read: dict[str, Domain | None] = {}
        self._places: dict[str, Place] = {}

    @classmethod
    def for_spec(cls, paths: Any, folders: Sequence[Path], place: Place) -> "Library":
        """From the spec's `domain_paths`, and the folders of the spec and of its datasets."""
        if paths is None:
            nearby = [folder / "domains" for folder in folders]
            return cls(list(filter(is_folder, nearby)), ordered=False)
        found = []
        for written, at in read_texts(paths, place):
            if is_folder(path := beside(folders[0], written)):
                found.append(path.resolve())
            else:
                what = f"there is no folder {shown(shown_path(path))}."
                others = [other.name for other in folders[0].glob("*/")]
                at.report_unknown(what, written, others, "Paths start from the spec's folder.")
        return cls(found, ordered=True)

    @cached_property
    def _files(self) -> dict[str, list[Path]]:
        files: dict[str, list[Path]] = {}
        for folder in (*self._own_folders, bundled("domains")):
            for candidate in (folder, *sorted(folder.glob("*/"))):
                if file := domain_file(candidate):
                    files.setdefault(candidate.name, []).append(file)
        return files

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
                    wanted += [(other, self.place(name) / "requires") for other in domain.requires]
        valid = {name: domain for name, domain in found.items() if domain}
        return valid if len(valid) == len(found) else None

    def read_so_far(self, own: Sequence[str]) -> dict[str, Domain] | None:
        """As `with_helpers`, for domains that were asked for before. It reports nothing again."""
        if not all(self._read.get(name) for name in own):
            return None
        return self.with_helpers(own, self.place(own[0])) if own else {}

    @property
    def is_valid(self) -> bool:
        """Whether every domain that was asked for could be read."""
        return all(self._read.values())

    def place(self, name: str) -> Place:
        return self._places[name]

    def distractors(self, value: Any, folder: Path, place: Place) -> list[str]:
        """The names in the pool, from a list or from the list file that the value names."""
        value = DEFAULT_DISTRACTORS if value is None else value
        if not isinstance(value, str):
            named = read_texts(value, place)
        elif file := self._list_file(value, folder):
            named = self._read_list(file)
        elif value in self._files:
            named = [(value, place)]
        else:
            folders = (*self._own_folders, bundled("domains"))
            known = [*(path.stem for f in folders for path in f.glob("*.txt")), *self._files]
            what = f"there is no list of distractors called {shown(value)}."
            fix = "Put NAME.txt among the domains, or list them here: [a, b]."
            place.report_unknown(what, value, known, fix)
            named = []
        return list(dict.fromkeys(name for name, at in named if self.exists(name, at)))

    def _list_file(self, name: str, spec_folder: Path) -> Path | None:
        folders = (*self._own_folders, bundled("domains"), spec_folder)
        file_name = name.removesuffix(".txt") + ".txt"
        return next(filter(is_file, (beside(folder, file_name) for folder in folders)), None)

    def _read_list(self, file: Path) -> list[tuple[str, Place]]:
        try:
            lines = read_text(file).split("\n")
        except Unreadable as error:
            error.place.report(error.what)
            return []
        place = place_of(file)
        names = ((line.partition("#")[0].strip(), n) for n, line in enumerate(lines, start=1))
        return [(name, place._replace(line=number)) for name, number in names if name]

    def _read_first(self, files: list[Path], place: Place) -> Domain | None:
        if (read := read_domain(files[0])) is None:
            return None
        domain, domain_place = read
        self._places[domain.name] = domain_place
        for other in () if self._ordered else files[1:]:
            if other.is_relative_to(bundled("domains")):
                continue
            if (rival := read_domain(other)) and rival[0] != domain:
                folders = f"{shown_path(files[0].parent)} and {shown_path(other.parent)}"
                fix = "Rename one, or choose with domain_paths."
                place.report(f"{folders} are different domains of one name. {fix}")
        return domain
