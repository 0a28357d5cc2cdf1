"""A lock for the large libraries that a worker loads only when a job first needs them.

Two threads that enter one library by different modules can each wait for a module that the other
is loading. Python then fails one of the imports, and the job would end as an error.
"""

import threading

lock = threading.RLock()
