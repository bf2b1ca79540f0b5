"""Steps as calls of TVM's schedule."""

from dataclasses import dataclass, field
from typing import Any

from adapters.protocol import Json, inexpressible
from adapters.tvm.expressions import constant, spelt
from adapters.tvm.workloads import Names

# Their arguments are ours, in our order.
ALIKE = {
    *("add_unit_loop", "compute_inline", "decompose_padding", "decompose_reduction", "fuse"),
    *("loop_partition", "merge", "parallel", "reorder", "reverse_compute_inline", "rfactor"),
    *("split", "unroll", "vectorize"),
}


@dataclass
class Call:
    line: str = ""
    # What it takes for granted: the extents around a block with the number that it needs, and the
    # buffers that a block reads.
    nests: list[tuple[str, list[int], int]] = field(default_factory=list)
    reads: list[tuple[str, str]] = field(default_factory=list)
    blocks: list[str] = field(default_factory=list)


class Translator:
    def __init__(self, tensors: list[Json]) -> None:
        self.names = Names()
        self.original = {tensor["name"] for tensor in tensors}
        self.used: dict[str, None] = {}
        self.call = Call()

    def opening(self) -> list[str]:
        """For the calls so far."""
        blocks = [f'{self.names[name]} = sch.get_sblock("{name}")' for name in self.used]
        return ['sch = tvm.s_tir.Schedule(main, error_render_level="fast")', *blocks]

    def block(self, argument: Json) -> str:
        if (name := argument["stage"]) is None:
            raise inexpressible("a copy of a block has no name")
        if name in self.original:
            self.used[name] = None
        self.call.blocks.append(self.names[name])
        return self.names[name]

    def loop(self, argument: Json) -> str:
        place = min(argument["around"], key=lambda place: place["stage"] is None)
        block = self.block(place)
        # From the inside, since a partition hides the loops around it from its blocks.
        outward = len(place["extents"]) - argument["depth"]
        self.call.nests.append((block, place["extents"], outward))
        return f"sch.get_loops({block})[{-outward}]"

    def read_buffer(self, reader: str, tensor: Json) -> str:
        if tensor["role"] in ("input", "const"):
            buffer = f'"{self.names[tensor["name"]]}"'
        else:
            buffer = f"sch.get({self.block(tensor)}).writes[0].source"
        self.call.reads.append((reader, buffer))
        return buffer

    def plain(self, argument: Any) -> str:
        if isinstance(argument, dict):
            return self.loop(argument) if "depth" in argument else self.block(argument)
        if isinstance(argument, list) and isinstance(argument[0], dict):
            return ", ".join(map(self.loop, argument))
        return repr(argument)

    def layout(self, given: Json) -> list[str]:
        variables = {p["name"]: f"i{n}" for n, p in enumerate(given["map"]["parameters"])}
        results = ", ".join(spelt(result, variables) for result in given["map"]["results"])
        arguments = [self.block(given["tensor"]), '("write", 0)']
        arguments.append(f"lambda {', '.join(variables.values())}: [{results}]")
        if (pad := given["pad"]) is not None:
            type_name = given["tensor"]["type"]
            arguments.append(f"pad_value={constant(type_name, pad if 'f' in type_name else 0)}")
        return arguments

    def arguments(self, primitive: str, given: Json) -> list[str]:
        values = list(given.values())
        if "stage" not in given and given.get("tensor", {"role": "let"})["role"] != "let":
            raise inexpressible("it would change what the caller passes")
        if primitive in ALIKE:
            return [self.plain(value) for value in values]
        match primitive:
            case "compute_at" | "reverse_compute_at":
                return [*map(self.plain, values), "preserve_unit_loops=True"]
            case "cache_read":
                block = self.block(given["stage"])
                buffer = self.read_buffer(block, given["tensor"])
                return [block, buffer, repr(values[2]), f"consumer_blocks=[{block}]"]
            case "reindex":
                block = self.block(given["stage"])
                if given["tensor"]["stage"] == given["stage"]["stage"]:
                    return [block, '("write", 0)']
                return [block, self.read_buffer(block, given["tensor"])]
            case "cache_write" | "set_scope" | "storage_align":
                return [self.block(values[0]), "0", *map(repr, values[1:])]
            case "rolling_buffer":
                return [self.block(given["stage"]), "0"]
            case "transform_layout":
                return self.layout(given)
            case "annotate":
                value = given["value"]
                is_number = value.lstrip("-").isdigit()
                return [
                    self.plain(values[0]),
                    repr(given["key"]),
                    value if is_number else repr(value),
                ]
        raise inexpressible("it has no counterpart on LLVM")

    def translate(self, step: Json) -> Call:
        self.call = Call()
        primitive = step["primitive"]
        result = "" if step["result"] is None else f"{self.names[step['result']]} = "
        arguments = ", ".join(self.arguments(primitive, step["arguments"]))
        self.call.line = f"{result}sch.{primitive}({arguments})"
        if primitive == "loop_partition":
            # The names go on naming the blocks of the first part, which are new ones.
            stages = [place["stage"] for place in step["arguments"]["loop"]["around"]]
            blocks = ", ".join(self.names[stage] if stage else "_" for stage in stages)
            self.call.line = f"[{blocks}] = sch.get_child_blocks({self.call.line}[0])"
        return self.call
