"""Rule sets as bit strings, learned from a labelled table."""

from gpresearch.problems.rules.problem import RuleSet

__all__ = ["RuleSet"]
