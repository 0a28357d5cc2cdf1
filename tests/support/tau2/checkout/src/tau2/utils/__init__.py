from .utils import DATA_DIR  # noqa: F401
