"""Keeps a rule's small lists, sets and arrays on the stack. The heap takes longer than a move.

Nothing that a part of a game makes outlives its call, since a position holds only numbers. So once
the helpers are inlined, each place that allocates gets a slot of its own in that call's frame. It
uses the heap only while its slot is taken, or for what is too large. No other thread can see any
of this memory, so references are counted without locks.

This rewrites LLVM's text, since llvmlite cannot edit a module that it has optimised.
"""

import re
from functools import partial

from pyramid_envs.jit.numba_internals import ALLOCATOR, KEEPS_NOTHING, MEMORY_HEADER

_SLOT_BYTES, _MOST_SLOTS = 512, 128
_MAKERS = ("new_array", "new_container")

# `@stack.name` stands in for the allocator's `@heap.name`. A slot is a header and a buffer, its
# `home`, which holds the data until that grows too large. A header on the heap has no home.
_STAND_INS = """
define internal i1 @stack.claim(ptr %header, ptr %home, i64 %size) alwaysinline {
  FIELDS
  %references = load i64, ptr %header.references
  %is_free = icmp eq i64 %references, 0
  %fits = icmp ule i64 %size, SLOT_BYTES
  %claimed = and i1 %is_free, %fits
  br i1 %claimed, label %claim, label %done
claim:
  store i64 1, ptr %header.references
  store i64 %size, ptr %header.size
  store ptr %home, ptr %header.data
  store ptr %home, ptr %header.home
  br label %done
done:
  ret i1 %claimed
}

define internal ptr @stack.new_array(ptr %slot, ptr %home, i64 %size, i32 %align) alwaysinline {
  %claimed = call i1 @stack.claim(ptr %slot, ptr %home, i64 %size)
  br i1 %claimed, label %stack, label %heap
stack:
  ret ptr %slot
heap:
  %header = call ptr @heap.new_array(i64 %size, i32 %align) cold
  ret ptr %header
}

define internal ptr @stack.new_container(ptr %slot, ptr %home, i64 %size, ptr %end) alwaysinline {
  %claimed = call i1 @stack.claim(ptr %slot, ptr %home, i64 %size)
  br i1 %claimed, label %stack, label %heap
stack:
  ret ptr %slot
heap:
  %header = call ptr @heap.new_container(i64 %size, ptr %end) cold
  ret ptr %header
}

define internal ptr @stack.new_data(ptr %header, i64 %size) alwaysinline {
  FIELDS
  %data = call ptr @heap.allocate(i64 %size) cold
  store ptr %data, ptr %header.data
  store i64 %size, ptr %header.size
  ret ptr %data
}

define internal void @stack.free_data(ptr %header, ptr %old) alwaysinline {
  FIELDS
  %home = load ptr, ptr %header.home
  %is_home = icmp eq ptr %old, %home
  br i1 %is_home, label %done, label %free
free:
  call void @heap.free(ptr %old) cold
  br label %done
done:
  ret void
}

define internal ptr @stack.resize_data(ptr %header, i64 %size) alwaysinline {
  FIELDS
  %old = load ptr, ptr %header.data
  %old_size = load i64, ptr %header.size
  %home = load ptr, ptr %header.home
  %is_home = icmp eq ptr %old, %home
  %fits = icmp ule i64 %size, SLOT_BYTES
  %stays = and i1 %is_home, %fits
  br i1 %stays, label %stay, label %allocate
stay:
  store i64 %size, ptr %header.size
  ret ptr %old
allocate:
  %new = call ptr @stack.new_data(ptr %header, i64 %size)
  %failed = icmp eq ptr %new, null
  br i1 %failed, label %done, label %move
move:
  %kept = call i64 @llvm.umin.i64(i64 %size, i64 %old_size)
  call void @llvm.memcpy.p0.p0.i64(ptr %new, ptr %old, i64 %kept, i1 false)
  call void @stack.free_data(ptr %header, ptr %old)
  br label %done
done:
  ret ptr %new
}

define internal void @stack.keep(ptr %header) alwaysinline {
  FIELDS
  %is_constant = icmp eq ptr %header, null
  br i1 %is_constant, label %done, label %count
count:
  %references = load i64, ptr %header.references
  %more = add i64 %references, 1
  store i64 %more, ptr %header.references
  br label %done
done:
  ret void
}

define internal void @stack.drop(ptr %header) alwaysinline {
  FIELDS
  %is_constant = icmp eq ptr %header, null
  br i1 %is_constant, label %done, label %count
count:
  %references = load i64, ptr %header.references
  %fewer = sub i64 %references, 1
  store i64 %fewer, ptr %header.references
  %was_last = icmp eq i64 %fewer, 0
  br i1 %was_last, label %last, label %done
last:
  %home = load ptr, ptr %header.home
  %is_heaps = icmp eq ptr %home, null
  br i1 %is_heaps, label %heap, label %stack
heap:
  call void @heap.destroy(ptr %header) cold
  br label %done
stack:
  %data = load ptr, ptr %header.data
  call void @stack.free_data(ptr %header, ptr %data)
  br label %done
done:
  ret void
}
"""
_DECLARATIONS = {
    "new_array": "noalias ptr @heap.new_array(i64, i32)",
    "new_container": "noalias ptr @heap.new_container(i64, ptr)",
    "allocate": "noalias ptr @heap.allocate(i64)",
    "free": "void @heap.free(ptr)",
    "destroy": "void @heap.destroy(ptr)",
}
_HEADER_TYPE = f"[{len(MEMORY_HEADER)} x i64]"


def with_stack_memory(module: str) -> str | None:
    """The module's new text. None if it makes nothing, or might hand something over to Python."""
    declared = set(re.findall(r'^declare [^@]*@"?([^"(]+)', module, re.MULTILINE))
    public = re.findall(r"^define (?!internal|private)[^@]*@(_Z\w+)", module, re.MULTILINE)
    is_closed = all(map(KEEPS_NOTHING.fullmatch, declared)) and "dynamic.globals" not in module
    if not (
        is_closed and len(public) == 1 and any(ALLOCATOR[name] in declared for name in _MAKERS)
    ):
        return None
    definition = _definition_of(public[0], module)
    module = module.replace(definition, _with_slots(definition, module))
    for name in ("new_data", "free_data", "resize_data", "keep", "drop"):
        module = re.sub(_call_of(name), rf"call \g<result> @stack.{name}(\g<arguments>)", module)
    return module + _stand_ins(declared)


def _definition_of(function: str, module: str) -> str:
    found = re.search(
        rf'^define [^@]*@"?{re.escape(function)}"?\((?s:.*?)^}}', module, re.MULTILINE
    )
    assert found
    return found[0]


def _call_of(name: str) -> str:
    """A pattern that leaves out the call's attributes, which are not true of a stand-in."""
    return rf"(tail )?call [^@\n]*(?P<result>ptr|void) @{ALLOCATOR[name]}\((?P<arguments>.+)\).*"


def _with_slots(definition: str, module: str) -> str:
    slots: list[str] = []

    def in_a_slot(maker: str, call: re.Match[str]) -> str:
        is_too_many = len(slots) == _MOST_SLOTS
        if is_too_many or (maker == "new_container" and _holds_references(call, module)):
            return call[0]
        slots.append(slot := f"%slot.{len(slots)}")
        return f"call ptr @stack.{maker}(ptr {slot}, ptr {slot}.home, {call['arguments']})"

    for maker in _MAKERS:
        definition = re.sub(_call_of(maker), partial(in_a_slot, maker), definition)
    signature, label, body = definition.split("\n", 2)
    body = body.replace(" tail call ", " call ")  # which would promise not to touch the frame
    frame = [
        f"  {slot} = alloca {_HEADER_TYPE}\n  {slot}.home = alloca [{_SLOT_BYTES} x i8], align 16\n"
        f"  store i64 0, ptr {slot}"
        for slot in slots
    ]
    return "\n".join([signature, label, *frame, body])


def _holds_references(call: re.Match[str], module: str) -> bool:
    """Whether the new container might, as a list of arrays does. A slot has no destructor."""
    destructor = re.search(r'@"?(.+?)"?$', call["arguments"])
    return not destructor or ALLOCATOR["drop"] in _definition_of(destructor[1], module)


def _stand_ins(declared: set[str]) -> str:
    fields = [
        f"%header.{field} = getelementptr i64, ptr %header, i64 {place}"
        for place, field in enumerate(MEMORY_HEADER)
    ]
    missing = [line for name, line in _DECLARATIONS.items() if ALLOCATOR[name] not in declared]
    text = _STAND_INS + "".join(f"declare {line}\n" for line in missing)
    text = text.replace("FIELDS", "\n  ".join(fields)).replace("SLOT_BYTES", str(_SLOT_BYTES))
    return re.sub(r"@heap\.(\w+)", lambda name: f"@{ALLOCATOR[name[1]]}", text)
