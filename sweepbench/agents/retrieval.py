"""Finds the documents or domains that best match a prompt, by BM25. No model is called."""

from functools import lru_cache

from sweepbench.spec.domain import Domain
from sweepbench.spec.ranking import rank_texts
from sweepbench.spec.scene import Scene


def best_documents(scene: Scene, prompt: str, count: int) -> dict[str, str]:
    """Best first. A document that shares no keyword with the prompt is never among them."""
    documents = _documents(scene)
    return {name: documents[name] for name, _ in rank_texts(prompt, documents)[:count]}


def best_domains(scene: Scene, prompt: str, count: int) -> list[Domain]:
    """In the scene's order, so that `positions` holds. The choice does not depend on that order."""
    texts = _domain_texts(scene)
    scores = dict(rank_texts(prompt, texts))
    chosen = sorted(texts, key=lambda name: (-scores.get(name, 0.0), name))[:count]
    return [domain for domain in scene.domains if domain.name in chosen]


@lru_cache(maxsize=128)
def _documents(scene: Scene) -> dict[str, str]:
    return {
        f"{domain.name}/{stem}": text
        for domain in (*scene.helpers, *scene.domains)
        for stem, text in domain.documents.items()
    }


@lru_cache(maxsize=128)
def _domain_texts(scene: Scene) -> dict[str, str]:
    return {domain.name: _text_of(domain) for domain in scene.domains}


def _text_of(domain: Domain) -> str:
    tools = (f"{tool.name} {tool.description}" for tool in domain.tools)
    return "\n".join((domain.name, domain.description, domain.instructions, *tools))
