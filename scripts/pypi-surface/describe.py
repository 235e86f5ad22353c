"""Prints, as JSON, the names, members and parameters of the installed packages that are named as arguments."""

import importlib
import inspect
import json
import pkgutil
import re
import sys

OWN = ("mcp", "mcp_types", "fastmcp", "uncalled_for")
SKIPPED = re.compile(r"\._|\.(cli|os)\b")


def is_own(value):
    return (getattr(value, "__module__", None) or "").partition(".")[0] in OWN


def nature_of(value):
    """Two versions of a name that differ in this do not mean the same."""
    if isinstance(value, (str, int, float)):
        return repr(value)
    if inspect.isclass(value) and not hasattr(value, "__origin__"):
        return "class"
    if inspect.isroutine(value):
        return "coroutine" if inspect.iscoroutinefunction(value) else "function"
    return "value"


def parameters_of(function):
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):
        return None
    named = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD) and p.name != "self"]
    return {
        "names": [p.name for p in named],
        "positional": [p.name for p in named if p.kind != p.KEYWORD_ONLY],
        "required": [p.name for p in named if p.default is p.empty],
        "isOpen": any(p.kind == p.VAR_KEYWORD for p in parameters),
    }


def members_of(cls):
    """Methods, fields, and what the constructors store on the object."""
    members = set()
    for base in filter(is_own, cls.__mro__):
        members |= {*vars(base), *vars(base).get("__annotations__", ())}
        if hasattr(vars(base).get("__init__"), "__code__") and base.__init__.__code__.co_filename.endswith(".py"):
            members |= set(re.findall(r"self\.(\w+)(?::[^=]+)? = ", inspect.getsource(base.__init__)))
    return sorted(name for name in members if not re.match(r"__|_abc_|_is_protocol|model_|_\w+__", name))


def modules_of(path):
    try:
        module = importlib.import_module(path)
    except ImportError:  # It needs an extra that is not installed.
        return
    yield path, module
    for child in pkgutil.iter_modules(getattr(module, "__path__", ()), f"{path}."):
        if not SKIPPED.search(child.name):
            yield from modules_of(child.name)


def describe(packages):
    names, members, parameters, fields = {}, {}, {}, {}
    for package in packages:
        for path, module in modules_of(package):
            exported = {*getattr(module, "__all__", ()), *(name for name in vars(module) if name[0] != "_")}
            for name in sorted(exported):
                value = getattr(module, name, module)
                nature = nature_of(value)
                is_alias = getattr(value, "__name__", name) != name
                if inspect.ismodule(value) or not (is_own(value) or is_alias or name.isupper() or nature == "value"):
                    continue
                if name in ("annotations", "TYPE_CHECKING", "logger") or getattr(sys.modules["typing"], name, None):
                    continue
                names[f"{path}.{name}"] = nature
                if is_alias and name != "McpError":
                    continue
                if path == "mcp.types" and hasattr(value, "model_fields"):
                    fields[name] = [field.alias or key for key, field in value.model_fields.items()]
                elif nature == "class" and not re.match(r"mcp[._]types", value.__module__):
                    members[f"{path}.{name}"] = members_of(value)
                    parameters[f"{path}.{name}"] = parameters_of(value.__init__)
                    for member in members[f"{path}.{name}"]:
                        if member[0] != "_" and inspect.isroutine(getattr(value, member, None)):
                            parameters[f"{path}.{name}.{member}"] = parameters_of(getattr(value, member))
                elif nature in ("function", "coroutine"):
                    parameters[f"{path}.{name}"] = parameters_of(value)
    return {"names": names, "members": members, "parameters": parameters, "fields": fields}


json.dump(describe(sys.argv[1:]), sys.stdout)
