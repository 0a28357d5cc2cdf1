"""Finds the documents or domains that best match a prompt, by BM25. No model is called."""

from functools import lru_cache

from sweepbench.episode.prefix import PromptPrefix, build_prefix, full_prefix
from sweepbench.scorers.matching.ranking import rank_texts
from sweepbench.spec.agent import AgentSpec
from sweepbench.spec.domain import Domain
from sweepbench.spec.domain_set import DomainSet


def prefix_for(domain_set: DomainSet, agent: AgentSpec, prompt: str) -> PromptPrefix:
    """For an agent that works alone. What it retrieves depends on the prompt and nothing else."""
    if agent.kind == "tool_search":
        return build_prefix(domain_set, agent, best_domains(domain_set, agent, prompt))
    prefix = full_prefix(domain_set, agent)
    if agent.retrieve_context:
        # After the instructions, which all tasks share and a provider can cache.
        for name, text in best_documents(domain_set, prompt, agent.top_k).items():
            prefix = prefix.with_section(f"Retrieved document: {name}", text.strip())
    return prefix


def best_documents(domain_set: DomainSet, prompt: str, count: int) -> dict[str, str]:
    """Best first. A document that shares no keyword with the prompt is never among them."""
    documents = _documents(domain_set)
    return {name: documents[name] for name, _ in rank_texts(prompt, documents)[:count]}


def best_domains(domain_set: DomainSet, agent: AgentSpec, prompt: str) -> list[Domain]:
    """The best matches, in the domain set's order, so that `positions` still applies."""
    texts = _domain_texts(domain_set, agent)
    scores = dict(rank_texts(prompt, texts))
    chosen = sorted(texts, key=lambda name: (-scores.get(name, 0.0), name))[: agent.top_k]
    return [domain for domain in domain_set.domains if domain.name in chosen]


@lru_cache(maxsize=128)
def _documents(domain_set: DomainSet) -> dict[str, str]:
    return {
        f"{domain.name}/{stem}": text
        for domain in (*domain_set.helpers, *domain_set.domains)
        for stem, text in domain.documents.items()
    }


@lru_cache(maxsize=128)
def _domain_texts(domain_set: DomainSet, agent: AgentSpec) -> dict[str, str]:
    return {domain.name: _text_of(domain, agent.tool_descriptions) for domain in domain_set.domains}


def _text_of(domain: Domain, descriptions: dict[str, str]) -> str:
    tools = (f"{t.name} {descriptions.get(t.name, t.description)}" for t in domain.tools)
    return "\n".join((domain.name, domain.description, domain.instructions, *tools))
