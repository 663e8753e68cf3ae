"""Reading a model's constructor, and calling it."""

import inspect
import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from torch import nn

from bench.errors import InputError
from bench.models.description import TRAINING_DEFAULTS
from bench.training.calling import line_of

REQUIRED = inspect.Parameter.empty

# The usual names of the two sizes, in any case and with or without underscores.
_WIDTH = "(channels?|features?|feats?|dims?|size)"
_INPUTS = re.compile(
    rf"(in|input|node|feat|feature){_WIDTH}|(n|num)(node|in|input)?(features?|feats?)"
    r"|(n|d|dim|c|num)(in|inputs?)"
)
_CLASSES = re.compile(r"(n|num)?(classes|labels)|(n|num)class|class(num|count)")
_OUTPUTS = re.compile(rf"(out|output){_WIDTH}|(n|d|dim|c|num)(out|outputs?)")
# A name that is surely neither, wherever it stands.
_OTHER = re.compile(r"hid|layer|name|drop|head|width|depth|arg|conf|cfg|nodes")


@dataclass(frozen=True)
class Constructor:
    # Each argument that is a setting, with its default or REQUIRED.
    settings: dict[str, Any]
    # The arguments that take the numbers of features and of classes. A plain class needs neither.
    inputs: str | None
    outputs: str | None
    sizes_first: bool
    takes_num_nodes: bool
    # It passes **kwargs on to something that cannot be read.
    is_open: bool


def is_module(model_class: type) -> bool:
    return issubclass(model_class, nn.Module)


def constructor_of(model_class: type) -> Constructor:
    arguments, is_open = _arguments(model_class)
    names = [name for name in arguments if name != "num_nodes"]
    inputs = _named(arguments, _INPUTS)
    outputs = _named(arguments, _CLASSES) or _named(arguments, _OUTPUTS)
    if is_module(model_class):
        if _starts_with_sizes(arguments):
            inputs, outputs = list(arguments)[:2]
        first, second = (None if _OTHER.search(name) else name for name in [*names, "", ""][:2])
        inputs, outputs = inputs or first, outputs or second
        if not inputs or not outputs or inputs == outputs:
            raise InputError(
                f"{line_of(model_class.__init__)}expected __init__(self, in_features, "  # type: ignore[misc]
                f"num_classes, ...), not __init__({', '.join(['self', *arguments])}). Put the "
                "numbers of features and of classes first, or give them usual names such as "
                "in_channels, input_dim or nfeat, and out_channels, output_dim or nclass."
            )
    settings = {name: arguments[name] for name in names if name not in (inputs, outputs)}
    sizes_first = [inputs, outputs] == list(arguments)[:2]
    takes_num_nodes = "num_nodes" in arguments and "num_nodes" not in (inputs, outputs)
    return Constructor(settings, inputs, outputs, sizes_first, takes_num_nodes, is_open)


def build_model(
    model_class: type, settings: Mapping[str, Any], nodes: int, features: int, classes: int
) -> Any:
    constructor = constructor_of(model_class)
    own = constructor.settings
    missing = [name for name, default in own.items() if default is REQUIRED]
    if missing := [name for name in missing if name not in settings]:
        raise InputError(
            f"{model_class.__name__} has no default for {', '.join(missing)}. Give each a value, "
            f"as with --set {missing[0]}=VALUE."
        )
    of_the_loop = TRAINING_DEFAULTS if is_module(model_class) else {}
    keywords = {
        # Stored settings have lists where the code has tuples.
        key: tuple(value) if isinstance(value, list) and isinstance(own.get(key), tuple) else value
        for key, value in settings.items()
        if key in own or (constructor.is_open and key not in of_the_loop)
    }
    if constructor.takes_num_nodes:
        keywords["num_nodes"] = nodes
    sizes = {constructor.inputs: features, constructor.outputs: classes}
    for name in sizes.keys() & keywords.keys():
        raise InputError(f"`{name}` follows from the dataset, so it cannot be set.")
    if constructor.sizes_first and _takes_two_positions(model_class):
        return model_class(features, classes, **keywords)
    return model_class(**{name: size for name, size in sizes.items() if name}, **keywords)


def _arguments(model_class: type) -> tuple[dict[str, Any], bool]:
    """Named arguments and their defaults, also those passed up by **kwargs; and if more may go."""
    found: dict[str, Any] = {}
    is_open = False
    for ancestor in takewhile(lambda base: base not in (nn.Module, object), model_class.__mro__):
        if "__init__" not in vars(ancestor):
            continue
        _, *parameters = inspect.signature(vars(ancestor)["__init__"]).parameters.values()
        named = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
        # A subclass that names the two sizes gives its parent all that it requires.
        sized = sum(default is REQUIRED for default in found.values()) >= 2
        sized = sized or (len(found) >= 2 and _named(found, _INPUTS) is not None)
        wanted = [p for p in named if not sized or p.default is not REQUIRED]
        found |= {p.name: p.default for p in wanted if p.name not in found}
        is_open = any(p.kind == p.VAR_KEYWORD for p in parameters)
        if not is_open:
            break
    return found, is_open


def _named(arguments: Mapping[str, Any], usual: re.Pattern[str]) -> str | None:
    """The first argument with a usual name; a required one before one with a default."""
    names = [name for name in arguments if usual.fullmatch(name.lower().replace("_", ""))]
    return min(names, key=lambda name: arguments[name] is not REQUIRED, default=None)


def _starts_with_sizes(arguments: Mapping[str, Any]) -> bool:
    """`(in_features, num_classes, settings with defaults…)`, whatever the first two are called.

    There a later `out_dim=16` is a setting like any other.
    """
    later = dict(list(arguments.items())[2:])
    later.pop("num_nodes", None)
    if len(arguments) < 2 or REQUIRED in [d for d in later.values() if isinstance(d, type)]:
        return False
    if later.keys() & {"num_classes", "n_classes", "nclass"}:
        return False
    roles = [_INPUTS], [_CLASSES, _OUTPUTS]
    for name, own, opposite in zip(arguments, roles, roles[::-1], strict=False):
        alone = {name: arguments[name]}
        doubtful = arguments[name] is not REQUIRED or _OTHER.search(name)
        if any(_named(alone, usual) for usual in own):
            continue
        if any(_named(alone, usual) for usual in opposite):
            return False
        if doubtful and any(_named(later, usual) for usual in own):
            return False
    return True


def _takes_two_positions(model_class: type) -> bool:
    try:
        inspect.signature(model_class.__init__).bind_partial(None, 0, 0)  # type: ignore[misc]
    except TypeError:
        return False
    return True
