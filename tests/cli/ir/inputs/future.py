"""Write bitcode as a later LLVM might: its own name, then a module of an unknown version."""

import sys

IDENTIFICATION_BLOCK, MODULE_BLOCK = 13, 8


def fixed(value, width):
    return f"{value:0{width}b}"[::-1]


def variable(value, width):
    rest, low = divmod(value, 1 << (width - 1))
    return fixed(low, width - 1) + ("1" + variable(rest, width) if rest else "0")


def padded(bits):
    return bits + "0" * (-len(bits) % 32)


def block(kind, code, operands):
    record = fixed(3, 2) + "".join(variable(number, 6) for number in [code, len(operands), *operands])
    body = padded(record + fixed(0, 2))
    return padded(fixed(1, 2) + variable(kind, 8) + variable(2, 4)) + fixed(len(body) // 32, 32) + body


stream = block(IDENTIFICATION_BLOCK, 1, b"LLVM99.0.0") + block(MODULE_BLOCK, 1, [99])
sys.stdout.buffer.write(b"BC\xc0\xde" + int(stream[::-1], 2).to_bytes(len(stream) // 8, "little"))
