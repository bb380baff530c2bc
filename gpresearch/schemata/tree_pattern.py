"""Schemata over trees, written as expressions.

`=` matches one node of the same arity, and `#` any subtree. A pattern is anchored at the root,
unless it starts with `...`: then it may sit anywhere.
"""

from dataclasses import dataclass, field
from typing import Any

from gpresearch.core.errors import SettingsError, brief
from gpresearch.schemata.tree_panel import TreePanel
from gpresearch.trees import Grammar, TreeSpace, text
from gpresearch.trees.sets import set_of_symbols

ANYWHERE = "..."
MAX_PATTERN_NODES = 10_000


@dataclass(frozen=True)
class TreeSchema:
    """A set of trees: `add(x0, =)`, `add(#, mul(=, #))` or `...sin(#)`."""

    pattern: str
    tokens: tuple[text.Token, ...] = field(repr=False, compare=False)
    source: str = field(repr=False, compare=False)

    def __init__(self, pattern: "str | TreeSchema") -> None:
        if not isinstance(pattern, str | TreeSchema):
            raise SettingsError(f'a schema is text, such as "add(x0, #)", got {brief(pattern)}.')
        source = str(pattern).strip().replace("\N{HORIZONTAL ELLIPSIS}", ANYWHERE)
        prefix = ANYWHERE if source.startswith(ANYWHERE) else ""
        source = source.removeprefix(prefix)
        tokens = tuple(text.parse(source))
        if len(tokens) > MAX_PATTERN_NODES:
            raise SettingsError(f"a schema may have at most {MAX_PATTERN_NODES:,} nodes.")
        for token in tokens:
            if token.name == "#" and token.arity:
                raise text.fault(source, token.place, "# is a whole subtree; for a function use =")
        written = prefix + text.write((token.name, token.arity) for token in tokens)
        for name, value in (("pattern", written), ("tokens", tokens), ("source", source)):
            object.__setattr__(self, name, value)

    def __str__(self) -> str:
        return self.pattern

    def __len__(self) -> int:
        return len(self.tokens)

    @property
    def anywhere(self) -> bool:
        return self.pattern.startswith(ANYWHERE)

    @property
    def has_fixed_shape(self) -> bool:
        return not self.anywhere and all(token.name != "#" for token in self.tokens)

    @property
    def shape(self) -> "TreeSchema":
        """The same with every node `=`."""
        return TreeSchema(text.write(("=", token.arity) for token in self.tokens))

    @property
    def order(self) -> int:
        """The number of nodes that are no wildcards."""
        return sum(token.name not in ("=", "#") for token in self.tokens)

    @property
    def defining_length(self) -> int:
        """The links in the smallest connected fragment that holds them all."""
        below = [int(token.name not in ("=", "#")) for token in self.tokens]
        order, parents = sum(below), text.parents_of(token.arity for token in self.tokens)
        for index in range(len(below) - 1, 0, -1):
            below[parents[index]] += below[index]
        return sum(0 < count < order for count in below[1:])

    def matches(self, tree: Any) -> bool:
        """Whether a tree, given as text or as a DEAP tree, is an instance."""
        grammar = getattr(tree, "grammar", None) or Grammar(
            set_of_symbols([*self.tokens, *text.parse(str(tree))])
        )
        trees = TreeSpace(grammar).pack([str(tree)])
        return bool(TreePanel([self], grammar).reader()(trees)[0, 0])
