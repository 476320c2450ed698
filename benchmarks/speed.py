"""Time each job beside its peers, in one run. Run it on an otherwise idle machine.

usage: python benchmarks/speed.py [GROUP ...]     (default: every group)

A short job's time is the best of up to five runs, and the kernels are compiled beforehand.
scikit-learn-intelex is timed where it is installed.
"""

import sys
import warnings
from importlib import import_module

from timing import GROUPS

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for subject in ("estimator", "kernel", "image", "command", "method", "api", "report"):
        import_module(f"{subject}_speed")
    print("| Job | tumorlab | Peer (its time over ours) | Note |\n|---|---|---|---|")
    for name in sys.argv[1:] or GROUPS:
        GROUPS[name]()
