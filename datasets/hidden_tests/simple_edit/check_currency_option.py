import re

from harness.project import text_of
from harness.running import javascript


def test_prices_in_each_currency_and_for_existing_callers():
    shown = javascript("""
        const { formatPrice } = load("src/format");
        return [
            ...["EUR", "GBP", "JPY", "USD"].map((code) => formatPrice(1234.25, code)),
            formatPrice(1234.25),
            load("src/cart").totalLabel([{ price: 10 }, { price: 2.5 }]),
        ];
    """)
    assert shown == ["€1,234.25", "£1,234.25", "¥1,234", "$1,234.25", "$1,234.25", "Total: $12.50"]


def test_the_jsdoc_describes_both_parameters():
    jsdoc = "".join(re.findall(r"(?s)/\*\*.*?\*/", text_of("src/format.js")))
    assert re.search(r"@param.*\bcurrency\b", jsdoc)
    assert re.search(r"@param.*\bamount\b", jsdoc)
