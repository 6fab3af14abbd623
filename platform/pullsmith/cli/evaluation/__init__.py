"""The parts of `pullsmith eval`: the file of cases, and the figures."""
