"""The distributions that the intervals and tests use.

They come from `scipy.special`, which loads several times as fast as `scipy.stats`.
"""


def normal_cdf(z: float) -> float:
    from scipy.special import ndtr

    return float(ndtr(z))


def normal_quantile(probability: float) -> float:
    from scipy.special import ndtri

    return float(ndtri(probability))


def t_cdf(degrees_of_freedom: int, t: float) -> float:
    from scipy.special import stdtr

    return float(stdtr(degrees_of_freedom, t))


def t_quantile(degrees_of_freedom: int, probability: float = 0.975) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(degrees_of_freedom, probability))


def beta_quantile(a: float, b: float, probability: float) -> float:
    from scipy.special import betaincinv

    return float(betaincinv(a, b, probability))


def bernoulli_divergence(rate: float, reference: float) -> float:
    """The Kullback-Leibler divergence of one pass rate from another."""
    from scipy.special import rel_entr

    return max(0.0, float(rel_entr(rate, reference) + rel_entr(1 - rate, 1 - reference)))
