"""`python -m benchmarks`: the speed of a run, and how the platform bears load."""

from benchmarks import create_pr, crowd, fan_out, gateway, growth
from benchmarks.harness import Verdicts

verdicts = Verdicts()
for benchmark in (create_pr, gateway, fan_out, crowd, growth):
    benchmark.measure(verdicts)
verdicts.exit()
