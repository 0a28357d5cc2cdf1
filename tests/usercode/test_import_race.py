"""One job may load a domain's tools while another job's thread is still importing LangChain."""

import sys
from types import ModuleType

from sweepbench.loading.load import load_study
from tests.support.provider import Provider
from tests.support.trial import write_stock_sweep


def test_plain_tools_load_while_langchain_is_half_imported(tmp_path, monkeypatch):
    with Provider() as provider:
        spec = write_stock_sweep(tmp_path, provider, 1, tool="# Not yet loaded by another test.")
    monkeypatch.setitem(sys.modules, "langchain_core.tools.base", ModuleType("half"))

    study = load_study(spec)

    assert [tool.name for tool in study.resources.domains["stock"].tools] == ["look_up"]
