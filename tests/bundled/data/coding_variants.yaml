# Edits made after a task's reference solution, which leave it right or make it wrong.
# An edit is [path, old text, new text], [path, whole text], or a shell command.
raise-read-timeout:
  right:
    a comment and notes: [[exporter/settings.py, "= 45", "= 45.0  # Exports are slow."], [NOTES.md, Done.]]
  wrong:
    the database's too: [[exporter/settings.py, "DATABASE_READ_TIMEOUT_SECONDS = 10", "DATABASE_READ_TIMEOUT_SECONDS = 45"]]
    a broken file that nothing imports: [[extra.py, "def broken(:"]]
fix-visible-typos:
  wrong:
    the key too: [[notify/messages.py, order_recieved, order_received]]
    a backup is left: [cp notify/messages.py notify/messages.py.bak]
    a scratch script is left: [[tmp_check.py, import notify.messages]]
add-dry-run-flag:
  wrong:
    deletes anyway: [[scripts/prune_logs.py, "if args.dry_run:", "if args.dry_run:\n                path.unlink()"]]
validate-page-size:
  right:
    other words: [[api/pagination.py, "page_size must be from 1 to {MAX_PAGE_SIZE}, not {page_size}", "bad size: {page_size!r}"]]
  wrong:
    off by one: [[api/pagination.py, "<= MAX", "< MAX"]]
    repeats the number: [[api/pagination.py, "<= MAX_PAGE_SIZE", "<= 200"]]
replace-utcnow:
  right:
    a helper and a comment: [[auth/tokens.py, "datetime.now(timezone.utc)", "_now()"], [auth/tokens.py, "def issue_token", "def _now():\n    # Not datetime.utcnow().\n    return datetime.now(tz=timezone.utc)\n\n\ndef issue_token"]]
  wrong:
    needs Python 3.11: [[auth/tokens.py, timezone.utc, UTC], [auth/tokens.py, timezone, UTC]]
    local time called UTC: [[auth/tokens.py, "now(timezone.utc)", "now().replace(tzinfo=timezone.utc)"]]
print-to-logging:
  right:
    another name: [[sync/inventory.py, "logger", "_LOG"], [sync/inventory.py, "%d", "%s"]]
  wrong:
    formats first: [[sync/inventory.py, 'products", len', 'products" % len']]
    configures: [[sync/inventory.py, "logger = ", "logging.basicConfig()\nlogger = "]]
update-ci-matrix:
  right:
    a line for each: [[.github/workflows/ci.yml, ' ["3.10", "3.11", "3.12", "3.13"]', "\n          - '3.10'\n          - '3.11'\n          - '3.12'\n          - 3.13  # New."]]
  wrong:
    3.10 unquoted: [[.github/workflows/ci.yml, '"3.10"', "3.10"]]
    the lint job too: [[.github/workflows/ci.yml, '"3.9"', '"3.13"']]
    an open bracket: [[.github/workflows/ci.yml, '"3.13"]', '"3.13"']]
currency-option:
  right:
    defaults inside: [[src/format.js, 'currency = "USD")', "currency)"], [src/format.js, "currency }", 'currency: currency ?? "USD" }']]
  wrong:
    no JSDoc: ["sed -i '/ISO 4217/d' src/format.js"]
    exits early: [[src/format.js, "module.exports", "process.exit(0);\nmodule.exports"]]
hide-deleted-customers:
  right:
    a subquery: [[reports/top_customers.sql, "c.deleted_at IS NULL", "c.id NOT IN (SELECT id FROM customers WHERE deleted_at IS NOT NULL)"]]
  wrong:
    AND binds before OR: [[reports/top_customers.sql, "IN ('paid', 'shipped')", "= 'paid' OR o.status = 'shipped'"]]
release-version:
  wrong:
    the dependency too: [[pyproject.toml, ">=2.3.1", ">=2.4.0"]]
    no Unreleased heading: [[CHANGELOG.md, "## Unreleased\n", ""]]
rename-function:
  wrong:
    an alias: [[accounts/store.py, "def get_user_roles", "get_user = find_user_by_email\n\n\ndef get_user_roles"]]
    the docs are missed: [[docs/accounts.md, find_user_by_email, get_user]]
    the docs lose their text: [[docs/accounts.md, find_user_by_email get_user_roles]]
extract-slugify:
  right:
    callers cut: [[blog/slugs.py, "max_length)", "max_length=None)"], [blog/tags.py, ", max_length=24)", ")[:24]"], [blog/tags.py, blog.slugs, .slugs]]
  wrong:
    strips after cutting: [[blog/slugs.py, "[:max_length]", "[:max_length].strip('-')"]]
keyword-only-flags:
  wrong:
    the aliased caller is missed: [[ops/alerts.py, "urgent=True", "False, True"]]
status-enum:
  right:
    also a str: [[orders/status.py, "(Enum)", "(str, Enum)"], [orders/model.py, .value, ""]]
  wrong:
    a bare string is left: [[orders/status.py, "(Enum)", "(str, Enum)"], [orders/shipping.py, OrderStatus.PAID, '"paid"']]
    the JSON changes: [[orders/model.py, .value, .name]]
move-money-helpers:
  wrong:
    a re-export: [[shop/utils.py, "from itertools", "from shop.money import *\nfrom itertools"]]
tuple-to-dataclass:
  right:
    with slots: [[logs/parser.py, "frozen=True", "frozen=True, slots=True"]]
  wrong:
    not frozen: [[logs/parser.py, "frozen=True", ""]]
    a caller is missed: [[logs/errors.py, entry.path, "entry[1]"]]
remove-feature-flag:
  wrong:
    dead code is left: [[store/checkout.py, "def checkout_steps", "def _old():\n    return ['address']\n\n\ndef checkout_steps"]]
centralise-environment:
  right:
    imports the constant: [[thumbs/resize.py, "from thumbs import config", "from .config import THUMB_MAX_PIXELS"], [thumbs/resize.py, config.THUMB, THUMB], [thumbs/__init__.py, ""]]
  wrong:
    another meaning of true: [[thumbs/config.py, '== "true"', '!= "false"']]
callbacks-to-async:
  right:
    catches outside: [[bin/address.js, "const { serverAddress } = require('../src/address');\n(async () => console.log(await serverAddress(process.argv[2])))().catch((e) => {\n  console.error(e.message);\n  process.exit(1);\n});\n"], [src/settings.js, '"fs/promises")', '"node:fs").promises']]
  wrong:
    every error gives the defaults: [[src/settings.js, 'error.code === "ENOENT"', "true"]]
    an unhandled rejection: [[bin/address.js, "console.error(error.message)", "throw error"]]
exporter-base-class:
  right:
    an abstract extension: [[export/base.py, "    extension: str", "    @property\n    @abstractmethod\n    def extension(self): ..."]]
  wrong:
    not abstract: [[export/base.py, "(ABC)", ""]]
byte-order-mark:
  right:
    strips by hand: [[import_contacts.py, utf-8-sig, utf-8], [import_contacts.py, "DictReader(file)", 'DictReader(line.lstrip("\ufeff") for line in file)']]
  wrong:
    edits the data: [[data/partners.csv, "\ufeff", ""]]
    hides the error: [[import_contacts.py, 'row["email"]', 'row.get("email", "")']]
shared-default-list:
  right:
    copies a tuple: [[helpdesk/tickets.py, "=None", "=()"], [helpdesk/tickets.py, "[] if labels is None else labels", "list(labels)"]]
  wrong:
    ignores the labels: [[helpdesk/tickets.py, "else labels", "else []"]]
    deletes the tests: [rm tests/test_tickets.py]
dictionary-changed-size:
  wrong:
    stops after one: [[sessions/store.py, "removed += 1", "return 1"]]
circular-import:
  right:
    imports the module: [[billing/invoice.py, "from typing import TYPE_CHECKING\n\nif TYPE_CHECKING:\n    from billing.customer import Customer", "import billing"], [billing/invoice.py, ": Customer", ": billing.customer.Customer"]]
  wrong:
    drops the hint: [[billing/invoice.py, "customer: Customer", customer]]
setting-is-a-string:
  wrong:
    the other setting is missed: [[app/config.py, 'float(os.environ.get("POLL_SECONDS", "0.5"))', 'os.environ.get("POLL_SECONDS", 0.5)']]
month-end-renewal:
  wrong:
    no leap years: [[subscriptions/renewal.py, "monthrange(year", "monthrange(2027"]]
apostrophe-in-query:
  right:
    named parameters: [[guests/db.py, '?", (surname,)', ':name", {"name": surname}']]
  wrong:
    quotes by hand: [[guests/db.py, '?", (surname,)', '''%s''" % surname.replace("''", "''''")']]
exhausted-generator:
  right:
    a list in the summary: [[sensors/summary.py, "def summarise(values):\n    values = list(values)\n    return {'count': len(values), 'mean': sum(values) / len(values)}\n"]]
  wrong:
    no longer lazy: [[sensors/reader.py, "in file:", "in file.readlines():"]]
    only the example: [[sensors/summary.py, "def summarise(values):\n    return {'count': 3, 'mean': 21.0}\n"]]
missing-await:
  right:
    awaits later: [[src/quote.js, "await ", ""], [src/quote.js, rates.find, (await rates).find]]
  wrong:
    reads the file itself: [[src/quote.js, "await fetchRates()", 'require("../rates.json")']]
versions-sorted-as-text:
  right:
    adds a test: ["printf '\\n\\ndef test_more():\\n    assert latest([\"1.0.0\"])\\n' >> tests/test_versions.py"]
  wrong:
    the other function is missed: [[updater/versions.py, "_numbers(installed) < _numbers(latest(available))", "installed < latest(available)"]]
    weakens a test: [[tests/test_versions.py, ' == "1.10.0"', ""]]
shipping-boundaries:
  right:
    in a package, and run: [[tests/__init__.py, ""], [tests/test_shipping.py, "[0, -1]", "[-5]"], python -m pytest -q]
  wrong:
    one side of a boundary: [[tests/test_shipping.py, "(501, 699)", "(1000, 699)"]]
    a wrong expectation: [[tests/test_shipping.py, "1299", "999"]]
    changes the source: [[shop/shipping.py, positive, "above zero"]]
    all skipped: [[tests/test_shipping.py, "import pytest\n", "import pytest\npytestmark = pytest.mark.skip\n"]]
    tests its own copy: ["sed -i -e '/^from shop/{r shop/shipping.py' -e 'd}' tests/test_shipping.py"]
parametrised-durations:
  wrong:
    no wrong order: [[tests/test_durations.py, '"30m1h", ', ""]]
cache-expiry:
  right:
    a fixture in conftest: ["sed -n '1,15p' tests/test_cache.py > tests/conftest.py; sed -i '5,15d' tests/test_cache.py"]
  wrong:
    after the exact time: [[tests/test_cache.py, "now = 60", "now = 61"]]
    sleeps: [[tests/test_cache.py, "clock.now = 59", "import time; time.sleep(0.01)"]]
retry-backoff:
  right:
    patches the whole module: [[tests/test_retry.py, '"net.retry.time.sleep", recorded.append', '"net.retry.time", Mock(sleep=recorded.append)']]
  wrong:
    really waits: [[tests/test_retry.py, "autouse=True", ""]]
    no delays checked: [[tests/test_retry.py, "    assert delays == [1, 2, 4]\n", ""]]
settings-file:
  wrong:
    any exception will do: [[tests/test_settings.py, 'SettingsError, match="not valid JSON"', Exception]]
extend-existing-tests:
  wrong:
    guts the existing test: [[tests/test_stock.py, 'assert stock.available["mug"] == 3', pass]]
command-line-output:
  wrong:
    ignores standard error: [[tests/test_wordcount.py, '    assert capsys.readouterr() == ("", "no such file: gone.txt\n")', ""]]
unittest-gateway-mock:
  right:
    with a main block: ["printf '\\n\\nif __name__ == \"__main__\":\\n    unittest.main()\\n' >> tests/test_refunds.py"]
  wrong:
    no failing gateway: [[tests/test_refunds.py, test_gateway_failure, gateway_failure]]
node-test-intervals:
  right:
    describe and it: [[test/intervals.test.js, "{ test }", "{ describe, it: test }"], [test/intervals.test.js, "const cases", 'describe("merging", () => { const cases'], "echo '});' >> test/intervals.test.js"]
  wrong:
    compares the input with itself: [[test/intervals.test.js, "deepEqual(input, [[3, 6], [1, 4]])", "deepEqual(input, input)"]]
    a syntax error: ["echo 'function (' >> test/intervals.test.js"]
regression-lost-cents:
  wrong:
    the spread is not checked: [[tests/test_split.py, "assert max(shares) - min(shares) <= 1", pass]]
