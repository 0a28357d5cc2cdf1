"""Checks a call's arguments against the schema that the model was shown."""

import logging
from functools import lru_cache
from typing import Any

from sweepbench.json_schema.validation import first_error, validator_of
from sweepbench.spec.domain_set import DomainSet
from sweepbench.system.regex_search import PatternTooSlow, is_found

log = logging.getLogger(__name__)


def argument_error(domain_set: DomainSet, name: str, arguments: dict[str, Any]) -> str | None:
    """What is wrong with the arguments, in words for the model; None if they are valid."""
    return first_error(_validator(domain_set, name), arguments)


@lru_cache(maxsize=1024)
def _validator(domain_set: DomainSet, name: str) -> Any:
    _, tool = domain_set.tools[name]
    return validator_of(tool.parameters, _matches)


def _matches(pattern: str, text: str) -> bool:
    try:
        return is_found(pattern, text)
    except PatternTooSlow as error:
        # A slow pattern is no fault of the model's, so the tool gets the value and decides.
        log.warning("a value passed unchecked: %s", error)
        return True
