# SPDX-License-Identifier: GPL-2.0-or-later
"""Where a user function's caller is looked for, at each instruction of what compilers write."""

import pytest
from name_inputs import assemble, nm

from harness import host

PUSHED = ".cfi_def_cfa_offset 32; .cfi_offset 29, -32; .cfi_offset 30, -24"
POPPED = ".cfi_restore 29; .cfi_restore 30; .cfi_def_cfa_offset 0"
# Each instruction is followed by what tests/tools/callers.c should say of it.
FUNCTIONS = {
    "gcc, shrink-wrapped": f"""
        .cfi_startproc
        cbz x0, 1f                  // link
        stp x29, x30, [sp, -32]!    // link
        {PUSHED}
        mov x1, x0                  // slot 0 or link
        mov x29, sp                 // slot 0 or link
        bl other                    // slot 0 or gap, record
        ldp x29, x30, [sp], 32      // slot 0 or gap
        {POPPED}
    1:  ret                         // link
        .cfi_endproc
    """,
    "gcc, with a tail call": f"""
        .cfi_startproc
        sub sp, sp, 32              // link
        stp x29, x30, [sp]          // link
        {PUSHED}
        mov x29, sp                 // slot 0 or link
        bl other                    // slot 0 or gap, record
        ldp x29, x30, [sp]          // slot 0 or gap
        add sp, sp, 32              // slot 0 or link
        {POPPED}
        b other                     // link
        .cfi_endproc
    """,
    "clang, whose information lags": """
        .cfi_startproc
        stp x29, x30, [sp, -16]!    // link
        mov x29, sp                 // link
        sub sp, sp, 64              // guess
        .cfi_def_cfa 29, 16; .cfi_offset 29, -16; .cfi_offset 30, -8
        bl other                    // record, record
        add sp, sp, 64              // record
        ldp x29, x30, [sp], 16      // record
        ret                         // link
        .cfi_endproc
    """,
    "no record": """
        .cfi_startproc
        str x30, [sp, -16]!         // guess
        .cfi_def_cfa_offset 16; .cfi_offset 30, -16
        bl other                    // gap, gap
        ldr x30, [sp], 16           // gap
        ret                         // link
        .cfi_endproc
    """,
    "no record, and x29 points at a variable": f"""
        .cfi_startproc
        stp x29, x30, [sp, -32]!    // guess
        {PUSHED}
        bl other                    // slot 0 or gap, gap
        add x29, sp, 16             // slot 0 or gap
        br x1                       // slot 0 or gap
        .cfi_endproc
    """,
    "a thread's first": """
        .cfi_startproc; .cfi_undefined 30
        bl other                    // none, none
        .cfi_endproc
    """,
    "assembly that never loads x30 again": """
        stp x29, x30, [sp, -16]!    // guess
        mov x29, sp                 // guess
        ldr x29, [sp], 16           // guess
        ret                         // link
    """,
    "neither a record nor information": """
        stp x19, x30, [sp, -16]!    // guess
        bl other                    // guess, gap
        ldp x19, x30, [sp], 16      // guess
        ret                         // link
    """,
    "go": """
        str x30, [sp, -48]!         // guess
        stur x29, [sp, -8]          // guess
        sub x29, sp, 8              // guess
        bl other                    // guess, guess
        ldur x29, [sp, -8]          // guess
        ldr x30, [sp], 48           // gap
        ret                         // link
    """,
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_each_instruction_has_its_rule(tmp_path, name):
    text = FUNCTIONS[name]
    path = assemble(tmp_path / "library", f"other: ret; f: {text}; .size f, . - f")
    start, size = nm(path)["f"]
    result = host.Program(host.build("tools/callers", "asan"))(path, start, start + size)
    assert result.stdout.splitlines() == [
        line.split("// ")[1] for line in text.splitlines() if "//" in line]
