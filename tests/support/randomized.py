"""How many random examples a test tries: all in `make test-full`, and a fifth in `make test`."""

# Set by conftest.py, before any test is imported.
is_quick = False


def examples(count):
    return count // 5 if is_quick else count


def seeded(count=100, **options):
    """Hypothesis's settings for a test that tries the same examples each time."""
    from hypothesis import settings

    return settings(
        derandomize=True, database=None, deadline=None, max_examples=examples(count), **options
    )
