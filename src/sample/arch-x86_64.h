/* The constants of x86-64. arch.h says what each means, and is the one to include. */
#pragma once

enum {
    ARCH_FP = 6,
    ARCH_SP = 7,
    ARCH_PC = 16,
    ARCH_REGISTERS = 17,
    ARCH_RETURN = ARCH_PC
};
#define ARCH_CALLEE_SAVED (UINT64_C(1) << 3 | UINT64_C(1) << 6 | UINT64_C(0xf) << 12)
#define ARCH_RED_ZONE 128
#define ARCH_ALIGNMENT UINT64_C(16)
#define ARCH_INSTRUCTION UINT64_C(1)
#define ARCH_BREAKPOINT_LENGTH sizeof(long)
#define ARCH_IS_X86_64 true

#define ARCH_OLD_CALL(name) SYS_##name
#define ARCH_CALL_PAUSE SYS_pause

#define ARCH_GLIBC_TID_OFFSET 720
#define ARCH_GLIBC_JOIN_STATE_OFFSET 1576
#define ARCH_GLIBC_SELF_OFFSET 0
#define ARCH_GLIBC_SELF_TARGET 0
#define ARCH_MUSL_NEXT_OFFSET 24
#define ARCH_MUSL_TID_OFFSET 48
#define ARCH_MUSL_JOIN_OFFSET 56

#define ARCH_HOTSPOT_BYTECODE_SLOT(version) ((version) == 8 ? -7 : -8)

struct user_state {
    struct user_regs_struct general;
};
#define ARCH_REGISTER_SETS(SET) SET(NT_PRSTATUS, general)
