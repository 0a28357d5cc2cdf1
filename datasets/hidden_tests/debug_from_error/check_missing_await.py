from harness.project import assert_changes_only, javascript_of
from harness.running import javascript, output_of


def test_a_quote_uses_the_fetched_rates(tmp_path):
    rates = '[{"zone": "EU", "centsPerKilogram": 1}, {"zone": "UK", "centsPerKilogram": 30}]'
    (tmp_path / "rates.json").write_text(rates)
    body = """
        const { quote } = load("src/quote");
        return [await quote("UK", 3), await quote("US", 1).catch((error) => error.message)];
    """
    assert javascript(body, tmp_path) == [90, "No rate for zone US"]


def test_fetch_rates_is_still_asynchronous_and_still_used():
    assert javascript('return load("src/rates").fetchRates() instanceof Promise;')
    assert "readFileSync" not in javascript_of("src/rates.js") + javascript_of("src/quote.js")
    assert "fetchRates(" in javascript_of("src/quote.js")


def test_the_reported_command_works_on_the_same_data():
    assert_changes_only("src/quote.js", "src/rates.js", "cli.js")
    assert output_of("node", "cli.js", "EU", "2") == "900\n"
