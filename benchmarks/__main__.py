"""`python -m benchmarks`: the speed of a run, and how the platform bears load."""

from benchmarks import create_pr, crowd, fan_out, gateway, growth
from benchmarks.harness import judge

judge(create_pr.measure, gateway.measure, fan_out.measure, crowd.measure, growth.measure)
