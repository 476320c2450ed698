"""Time each job beside its peers, in one run. Run it on an otherwise idle machine.

usage: python benchmarks/speed.py [GROUP ...]     (default: every group)

Each time is the best of up to five runs, after one on a small input has compiled the kernels.
scikit-learn-intelex is timed where it is installed.
"""

import sys

import estimator_speed  # noqa: F401
import image_speed  # noqa: F401
from timing import GROUPS

if __name__ == "__main__":
    print("| Job | tumorlab | Peer (its time over ours) | Note |\n|---|---|---|---|")
    for name in sys.argv[1:] or GROUPS:
        GROUPS[name]()
