import os
from pathlib import Path

from deepdiff import DeepDiff  # noqa: F401
from dotenv import load_dotenv
from loguru import logger

load_dotenv(Path.cwd() / ".env")
logger.warning("The stand-in is loading.")
DATA_DIR = Path(os.environ.get("TAU2_DATA_DIR", "nowhere"))
